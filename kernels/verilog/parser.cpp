// Modules and the statements in them.
#include <algorithm>

#include "verilog/expressions.hpp"

namespace atlas::verilog {
namespace {

constexpr size_t kMostModules = 1'000'000;

enum class Keyword {
  kNone,
  kInput,
  kOutput,
  kInout,
  kNet,
  kSupply0,
  kSupply1,
  kAssign,
  kIgnored,
  kSpecify,
  kBehavioural,
  kPrimitive,
  kModule,
  kEndModule
};

class Keywords {
 public:
  Keywords() {
    add(Keyword::kInput, {"input"});
    add(Keyword::kOutput, {"output"});
    add(Keyword::kInout, {"inout"});
    add(Keyword::kNet, {"wire", "tri", "tri0", "tri1", "wand", "wor", "triand", "trior", "uwire", "logic"});
    add(Keyword::kSupply0, {"supply0"});
    add(Keyword::kSupply1, {"supply1"});
    add(Keyword::kAssign, {"assign"});
    add(Keyword::kIgnored, {"parameter", "localparam", "defparam", "specparam", "timeunit", "timeprecision"});
    add(Keyword::kSpecify, {"specify"});
    add(Keyword::kBehavioural,
        {"always", "always_comb", "always_ff", "always_latch", "initial", "reg",      "integer",
         "real",   "time",        "event",     "function",     "task",    "generate", "genvar",
         "for",    "if",          "case",      "begin",        "trireg",  "typedef",  "import"});
    add(Keyword::kPrimitive,
        {"and",    "nand",    "or",      "nor",   "xor",      "xnor",     "not",    "buf",     "bufif0",
         "bufif1", "notif0",  "notif1",  "nmos",  "pmos",     "cmos",     "rnmos",  "rpmos",   "rcmos",
         "tran",   "tranif0", "tranif1", "rtran", "rtranif0", "rtranif1", "pullup", "pulldown"});
    add(Keyword::kModule, {"module", "macromodule"});
    add(Keyword::kEndModule, {"endmodule"});
  }

  Keyword of(const Lexer& in) const {
    const int32_t word = in.kind == Lexer::kWord ? words_.find(in.text, in.hash) : -1;
    return word < 0 ? Keyword::kNone : meanings_[word];
  }

 private:
  void add(Keyword meaning, std::initializer_list<std::string_view> words) {
    for (const std::string_view word : words) words_.intern(word);
    meanings_.resize(words_.size(), meaning);
  }

  Interner words_;
  std::vector<Keyword> meanings_;
};

class Parser {
 public:
  Parser(std::string_view text, std::string_view file, Netlist& netlist)
      : in_(text, file, netlist.macros), netlist_(netlist) {}

  void run() {
    while (in_.kind != Lexer::kEnd) {
      if (in_.accept(';')) continue;
      if (keyword() != Keyword::kModule && !in_.at("primitive")) in_.misplaced("'module'");
      read_module();
    }
  }

 private:
  Keyword keyword() const { return keywords_.of(in_); }
  bool at_direction() const { return in_.at("input") || in_.at("output") || in_.at("inout"); }
  Expression expression() { return read_expression(in_, *module_, netlist_); }

  int32_t take_symbol(const char* what) {
    if (!in_.at_name()) in_.expected(what);
    const int32_t symbol = netlist_.symbols.intern(in_.text, in_.hash);
    in_.advance();
    return symbol;
  }

  void read_module() {
    if (netlist_.modules.size() == kMostModules) {
      throw in_.fault(Fault::kOversized, "more modules than the limit of 1,000,000", "");
    }
    const bool is_primitive = in_.at("primitive");
    module_ = &netlist_.modules.emplace_back();
    in_.prefetch_for(module_->wire_names);
    module_->is_primitive = is_primitive;
    module_->file = in_.file();
    module_->line = in_.line();
    in_.advance();
    module_->name = take_symbol("the module's name");
    if (is_primitive) module_->refusals.push_back(behavioural("a user-defined primitive"));
    bool goes_on = !is_primitive && attempt(&Parser::read_header);
    try {
      while (goes_on && !in_.at("endmodule")) goes_on = attempt(&Parser::read_statement);
    } catch (const Fault&) {
      name_instances();  // a name that is used twice is the earlier fault
      throw;
    }
    if (module_->refusals.empty()) name_instances();
    instance_names_.clear();
    skip_past(is_primitive ? "endprimitive" : "endmodule");
    if (in_.accept(':')) take_symbol("the module's name");
  }

  // Notes what is refused, and returns whether the module can be read on. What looks malformed after a
  // refusal may be the rest of it, and so only ends the reading of that module.
  bool attempt(void (Parser::*read)()) {
    try {
      (this->*read)();
      return true;
    } catch (const Fault& fault) {
      const bool is_refusal = fault.kind == Fault::kUnsupported;
      if (in_.has_lost_place || (!is_refusal && module_->refusals.empty())) throw;
      if (!is_refusal) return false;
      module_->refusals.push_back(fault);
    }
    skip_statement();
    return module_->refusals.size() < kMostRefusals;
  }

  // To the end of the statement in hand, with all the blocks and branches that it opens.
  void skip_statement() {
    static constexpr std::string_view kOpen[] = {"begin", "case",     "casex", "casez",
                                                 "fork",  "function", "task",  "generate"};
    static constexpr std::string_view kClose[] = {"end",         "endcase", "join",
                                                  "endfunction", "endtask", "endgenerate"};
    const auto is_at = [this](std::string_view word) { return in_.at(word); };
    for (int64_t blocks = 0, brackets = 0; in_.kind != Lexer::kEnd && !in_.at("endmodule");) {
      const bool closes = std::ranges::any_of(kClose, is_at), may_end = closes || in_.at(';');
      blocks += std::ranges::any_of(kOpen, is_at) - closes;
      brackets = std::max<int64_t>(brackets + in_.at('(') - in_.at(')'), 0);
      in_.advance();
      if (may_end && blocks <= 0 && brackets == 0 && !in_.at("else")) return;
    }
  }

  void read_header() {
    skip_parameters();
    if (in_.accept('(')) read_ports();
    in_.expect(';');
  }

  Fault behavioural(const std::string& what) {
    return in_.fault(Fault::kUnsupported, what + " is behavioural Verilog",
                     "synthesise the design to library cells first");
  }

  void read_ports() {
    if (in_.accept(')')) return;
    Wire declared;
    do {
      if (at_direction()) declared = read_wire_type();
      if (declared.direction == Direction::kNone) {
        read_listed_port();
      } else {
        const int32_t port = netlist_.symbols.intern(in_.text);
        module_->ports.push_back({port, whole(declare(declared))});
      }
    } while (in_.accept(','));
    in_.expect(')');
  }

  // `a`, or the `.a({b, c})` that Design Compiler writes for a bus whose bits it has renamed.
  void read_listed_port() {
    if (in_.accept('.')) return module_->ports.push_back(read_named_connection());
    if (!in_.at_name()) in_.expected("the name of a port");
    const int32_t port = netlist_.symbols.intern(in_.text);
    module_->ports.push_back({port, expression()});
  }

  void read_statement() {
    switch (keyword()) {
      case Keyword::kNone:
        return in_.at(';') ? in_.advance() : read_instances();
      case Keyword::kAssign:
        return read_assignments();
      case Keyword::kIgnored:
        return skip_past(';');
      case Keyword::kSpecify:
        return skip_past("endspecify");
      case Keyword::kBehavioural:
        throw behavioural(shown(in_.text));
      case Keyword::kPrimitive:
        throw behavioural("the gate primitive " + shown(in_.text));
      case Keyword::kModule:
        in_.expected("'endmodule'");
      default:
        return read_declaration();
    }
  }

  Wire read_wire_type() {
    Wire wire;
    if (at_direction()) {
      wire.direction = Direction(int(keyword()) - int(Keyword::kInput));
      in_.advance();
    }
    const Keyword type = keyword();
    if (type == Keyword::kBehavioural) throw behavioural(shown(in_.text));
    wire.supply = type == Keyword::kSupply0 ? kZero : type == Keyword::kSupply1 ? kOne : kOpen;
    if (type == Keyword::kNet || wire.supply != kOpen) in_.advance();
    while (in_.at("signed") || in_.at("scalared") || in_.at("vectored") || in_.at("logic")) in_.advance();
    wire.is_vector = in_.at('[');
    if (wire.is_vector) wire.range = read_range(in_);
    skip_parameters();
    return wire;
  }

  // A port may be declared twice: with its direction, and as a wire.
  int32_t declare(const Wire& declared) {
    if (!in_.at_name()) in_.expected("the name of a net");
    const int32_t number = module_->wire_called(in_.text, in_.hash);
    Wire& wire = module_->wires[number];
    const bool redirected = declared.direction != Direction::kNone && wire.direction != Direction::kNone &&
                            declared.direction != wire.direction;
    if (redirected || (declared.is_vector && wire.is_vector && declared.range != wire.range)) {
      throw in_.fault(Fault::kSyntax, shown(in_.text) + " was declared differently before", "remove one");
    }
    if (declared.is_vector) wire.is_vector = true, wire.range = declared.range;
    if (declared.direction != Direction::kNone) wire.direction = declared.direction;
    if (declared.supply != kOpen) wire.supply = declared.supply;
    module_->has_supply_port |= wire.supply != kOpen && wire.direction == Direction::kOutput;
    in_.advance();
    if (in_.at('[')) throw behavioural("an array of nets");
    return number;
  }

  Expression whole(int32_t wire) {
    module_->terms.push_back({wire});
    return {uint32_t(module_->terms.size() - 1), uint32_t(module_->terms.size())};
  }

  void read_declaration() {
    const Wire declared = read_wire_type();
    do {
      const int32_t wire = declare(declared);
      if (in_.at('=')) read_assigned_value(whole(wire));
    } while (in_.accept(','));
    in_.expect(';');
  }

  void read_assignments() {
    in_.advance();
    if (in_.at('(')) skip_parentheses();  // drive strengths
    skip_parameters();
    do {
      read_assigned_value(expression());
    } while (in_.accept(','));
    in_.expect(';');
  }

  void read_assigned_value(Expression target) {
    const int32_t line = in_.line();
    in_.expect('=');
    module_->assignments.push_back({target, expression(), line});
  }

  void read_instances() {
    const int32_t line = in_.line();
    const int32_t type = take_symbol("a declaration, an instance or 'endmodule'");
    skip_parameters();
    do {
      read_instance(type, line);
    } while (in_.accept(','));
    in_.expect(';');
  }

  void read_instance(int32_t type, int32_t line) {
    if (in_.at('(')) throw behavioural("an instance with no name");
    if (!in_.at_name()) in_.expected("the name of an instance of " + shown(netlist_.symbols[type]));
    const Token name = in_;
    in_.advance();
    Instance instance{type, line, Instance::kSingle, uint32_t(module_->connections.size()), 0};
    if (in_.at('[')) {
      instance.array = module_->arrays.size();
      module_->arrays.push_back(read_range(in_));
    }
    in_.expect('(');
    if (!in_.at(')')) read_connections();
    in_.expect(')');
    instance.last_connection = module_->connections.size();
    module_->instances.push_back(instance);
    instance_names_.push_back(name);
  }

  // All at once, so that the table need not grow and its slots can be fetched ahead.
  void name_instances() {
    constexpr size_t kAhead = 16;
    Interner& names = module_->instance_names;
    names.reserve(instance_names_.size());
    for (size_t number = 0; number < instance_names_.size(); ++number) {
      if (number + kAhead < instance_names_.size()) names.prefetch(instance_names_[number + kAhead].hash);
      const Token& name = instance_names_[number];
      const size_t earlier = names.intern(name.text, name.hash);
      if (earlier == number) continue;
      const std::string first_line = std::to_string(module_->instances[earlier].line);
      throw Fault(Fault::kLink,
                  place(in_.file(), module_->instances[number].line) + "line " + first_line +
                      " has an instance " + shown(name.text) + " already",
                  "rename one of them");
    }
  }

  void read_connections() {
    const bool by_name = in_.at('.');
    do {
      if (by_name) {
        in_.expect('.');
        module_->connections.push_back(read_named_connection());
      } else {
        const bool is_open = in_.at(',') || in_.at(')');
        module_->connections.push_back({Connection::kByPosition, is_open ? Expression{} : expression()});
      }
    } while (in_.accept(',') && !(by_name && in_.at(')')));
  }

  Connection read_named_connection() {
    if (in_.at('*')) {
      throw in_.fault(Fault::kUnsupported, "the connection .* is not supported", "name each port");
    }
    Connection connection{take_symbol("the name of a port"), {}};
    if (in_.at(',') || in_.at(')')) {  // SystemVerilog's `.a` for `.a(a)`
      const std::string_view name = netlist_.symbols[connection.port];
      connection.value = whole(module_->wire_called(name, hash_name(name)));
      return connection;
    }
    in_.expect('(');
    if (!in_.at(')')) connection.value = expression();
    in_.expect(')');
    return connection;
  }

  // Parameters and delays, `#(...)` or `#1.5`. Nothing that is read can depend on them.
  void skip_parameters() {
    if (!in_.accept('#')) return;
    if (in_.at('(')) return skip_parentheses();
    in_.advance();
  }

  void skip_parentheses() {
    int64_t depth = 0;
    do {
      if (in_.kind == Lexer::kEnd) in_.expected("')'");
      depth += in_.at('(') - in_.at(')');
      in_.advance();
    } while (depth > 0);
  }

  template <class Text>
  void skip_past(Text token) {
    while (!in_.accept(token)) {
      if (in_.kind == Lexer::kEnd || in_.at("endmodule")) in_.expected(shown(std::string() + token));
      in_.advance();
    }
  }

  const Keywords keywords_;
  Lexer in_;
  Netlist& netlist_;
  Module* module_ = nullptr;
  std::vector<Token> instance_names_;  // of that module
};

}  // namespace

void parse(std::string_view text, std::string_view file, Netlist& netlist) {
  Parser(text, file, netlist).run();
}

}  // namespace atlas::verilog
