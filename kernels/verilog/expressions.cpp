#include "verilog/expressions.hpp"

namespace atlas::verilog {
namespace {

constexpr int kDeepest = 64;  // braces within braces
constexpr int64_t kMostReplicatedTerms = 20'000'000;
constexpr int64_t kUnsizedWidth = 32;

Fault too_wide(Lexer& in) {
  return in.fault(Fault::kOversized, "wider than the limit of 1,048,576 bits", "split it");
}

uint64_t decimal(Lexer& in, std::string_view digits) {
  uint64_t value = 0;
  for (const char c : digits) {
    if (c == '_') continue;
    if (!is_digit(c)) throw in.fault(Fault::kSyntax, shown(digits) + " is not a whole number", "correct it");
    if (__builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, c - '0', &value)) {
      throw in.fault(Fault::kOversized, "a decimal number is past the limit of 64 bits", "write it in hex");
    }
  }
  return value;
}

int32_t read_index(Lexer& in) {
  const bool negative = in.accept('-');
  if (in.at_name()) {
    throw in.fault(Fault::kUnsupported, "the index " + shown(in.text) + " is not a number",
                   "write the netlist out with its parameters resolved");
  }
  if (in.kind != Lexer::kNumber) in.expected("an index");
  const uint64_t index = decimal(in, in.text);
  if (index > INT32_MAX) throw in.fault(Fault::kOversized, "an index is past the limit of 2^31", "");
  in.advance();
  return negative ? -int32_t(index) : int32_t(index);
}

std::vector<Level> bits_of(uint64_t value) {
  std::vector<Level> bits;
  for (; value != 0; value >>= 1) bits.push_back(Level(value & 1));
  return bits;
}

// The bits of the based number in hand, least significant first.
std::vector<Level> based_bits(Lexer& in) {
  const size_t base = in.text.empty() ? in.text.npos : std::string_view("dboh").find(in.text[0] | 0x20);
  const size_t first = in.text.find_first_not_of(" \t_", 1);
  const auto malformed = [&in] {
    return in.fault(Fault::kSyntax, shown(in.text) + " is not a number", "write constants as in 4'b0101");
  };
  if (base == in.text.npos || first == in.text.npos) throw malformed();
  const std::string_view digits = in.text.substr(first);
  const auto is_open = [](char c) { return std::string_view("xXzZ?").find(c) != std::string_view::npos; };
  if (base == 0) return is_open(digits[0]) ? std::vector{kOpen} : bits_of(decimal(in, digits));

  const int per_digit = base == 1 ? 1 : base + 1;
  std::vector<Level> bits;
  for (auto c = digits.rbegin(); c != digits.rend(); ++c) {
    if (*c == '_') continue;
    const size_t value = std::string_view("0123456789abcdef").find(*c | 0x20);
    if (!is_open(*c) && value >> per_digit != 0) throw malformed();
    for (int bit = 0; bit < per_digit; ++bit) bits.push_back(is_open(*c) ? kOpen : Level(value >> bit & 1));
  }
  return bits;
}

class ExpressionReader {
 public:
  ExpressionReader(Lexer& in, Module& module, Netlist& netlist)
      : in_(in), module_(module), terms_(module.terms), netlist_(netlist) {}

  void read(int depth) {
    if (in_.at_name()) return read_wire();
    if (depth == kDeepest) {
      throw in_.fault(Fault::kOversized, "an expression nests deeper than the limit of 64", "flatten it");
    }
    if (in_.accept('{')) {
      do {
        read(depth + 1);
      } while (in_.accept(','));
      in_.expect('}');
    } else if (in_.accept('(')) {
      read(depth + 1);
      in_.expect(')');
    } else if (in_.kind == Lexer::kBased) {
      add_constant(kUnsizedWidth, based_bits(in_));
      in_.advance();
    } else if (in_.kind == Lexer::kNumber) {
      read_after_number(depth);
    } else {
      in_.expected("a net or a constant");
    }
  }

 private:
  void read_wire() {
    Term term{module_.wire_called(in_.text, in_.hash)};
    in_.advance();
    if (in_.at('[')) term.select = read_range(in_);
    terms_.push_back(term);
  }

  // The number is the size of a constant, the count of a replication, or a constant itself.
  void read_after_number(int depth) {
    const uint64_t number = decimal(in_, in_.text);
    in_.advance();
    if (in_.kind != Lexer::kBased && !(depth > 0 && in_.at('{'))) {
      return add_constant(kUnsizedWidth, bits_of(number));
    }
    if (number > kWidest) throw too_wide(in_);
    if (in_.kind == Lexer::kBased) {
      add_constant(number, based_bits(in_));
      return in_.advance();
    }
    const size_t first = terms_.size();
    read(depth + 1);
    const size_t count = terms_.size() - first;
    netlist_.replicated_terms += count * number;
    if (netlist_.replicated_terms > kMostReplicatedTerms) {
      throw in_.fault(Fault::kOversized, "replications make more than the limit of 20,000,000 parts", "");
    }
    terms_.resize(first + count * number);
    for (size_t term = first + count; term < terms_.size(); ++term) terms_[term] = terms_[term - count];
  }

  // A number is extended with zeros, or with x or z if it begins with one.
  void add_constant(size_t width, std::vector<Level> bits) {
    if (bits.size() > width) bits.resize(width);
    const size_t first = terms_.size();
    const auto add = [&](Level level, int32_t count) {
      if (terms_.size() > first && terms_.back().select.left == level) {
        terms_.back().select.right += count;
      } else if (count > 0) {
        terms_.push_back({Term::kConstant, {level, count}});
      }
    };
    add(!bits.empty() && bits.back() == kOpen ? kOpen : kZero, width - bits.size());
    for (auto bit = bits.rbegin(); bit != bits.rend(); ++bit) add(*bit, 1);
  }

  Lexer& in_;
  Module& module_;
  std::vector<Term>& terms_;
  Netlist& netlist_;
};

}  // namespace

Expression read_expression(Lexer& in, Module& module, Netlist& netlist) {
  const uint32_t first = module.terms.size();
  ExpressionReader(in, module, netlist).read(0);
  if (module.terms.size() > INT32_MAX)
    throw in.fault(Fault::kOversized, "the module is too large", "split it");
  return {first, uint32_t(module.terms.size())};
}

Range read_range(Lexer& in) {
  in.expect('[');
  Range range;
  range.left = read_index(in);
  range.right = in.accept(':') ? read_index(in) : range.left;
  if (range.width() > kWidest) throw too_wide(in);
  in.expect(']');
  return range;
}

}  // namespace atlas::verilog
