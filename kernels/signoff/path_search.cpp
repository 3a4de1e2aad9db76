#include "signoff/path_search.hpp"

#include <tuple>
#include <unordered_set>

namespace atlas::signoff {
namespace {

constexpr double kRounding = 1e-11;  // ns, between two sums of the same delays in different orders
constexpr int8_t kLatchSetup = 8;    // CheckKind.LATCH_SETUP

uint64_t mixed(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
  return hash ^ hash >> 29;
}

class PathSearch {
 public:
  PathSearch(Checker& checker, const PathRequest& request)
      : checker_(checker),
        values_(checker.values),
        request_(request),
        min_max_(request.min_max),
        launches_(request.filter.starts.empty() && request.filter.throughs.empty()
                      ? checker.launches()
                      : filtered_.emplace(checker.filtered_launches(request.filter))),
        found_at_(checker.checks.endpoint_pin.size() + request.unconstrained_pins.size()) {}

  FoundPaths run() {
    queue_endpoints();
    for (int64_t turn = 1; !queue_.empty() && int64_t(found_.slack.size()) < request_.count; ++turn) {
      if (turn % 4096 == 0) checker_.poll();
      std::pop_heap(queue_.begin(), queue_.end(), comes_later);
      const Detour next = queue_.back();
      queue_.pop_back();
      if (found_at_[next.endpoint] >= request_.per_endpoint) continue;
      pending_.clear();
      next.step == kNone ? open_end(next) : follow(next);
      if (found_at_[next.endpoint] >= request_.per_endpoint) continue;
      for (const Detour& detour : pending_) {
        queue_.push_back(detour);
        std::push_heap(queue_.begin(), queue_.end(), comes_later);
      }
    }
    return std::move(found_);
  }

 private:
  // A check that paths are followed back from.
  struct End {
    Comparison comparison;
    int32_t pin, capture_path;
    ClockPaths::Common fixed;  // where the data is a clock
    bool may_repeat;           // another end can yield what counts as the same path
  };

  // One point of a path. The paths of one end share their tails.
  struct Step {
    Point at;
    int32_t next, arc;  // towards the endpoint
    int32_t end;
    Unmet unmet;
    double delay, behind;
    uint64_t tail;  // a hash of all that tells this path from another, from here on
  };

  // The paths that take one branch of a step, or its worst branch for kNone. With no step, all those of
  // check number `branch`, and then `slack` is only a lower bound.
  struct Detour {
    double slack, unborrowed;
    int32_t endpoint, step, branch;
  };

  static bool comes_later(const Detour& a, const Detour& b) {
    return std::tie(a.slack, a.endpoint, a.unborrowed, a.step, a.branch) >
           std::tie(b.slack, b.endpoint, b.unborrowed, b.step, b.branch);
  }

  void add_pending(const Comparison& comparison, double slack, int32_t endpoint, int32_t step,
                   int32_t branch) {
    const double borrowing = std::max(slack, comparison.floor);
    if (borrowing <= request_.slack_max && borrowing < INFINITY)
      pending_.push_back({borrowing, slack, endpoint, step, branch});
  }

  void queue_endpoints() {
    const Checks& checks = checker_.checks;
    for (int32_t check = 0; check < checker_.check_count(); ++check)
      if (request_.wanted_checks[check] && checks.min_max(check) == min_max_)
        if (const auto comparison = checker_.compare(check))
          add_pending(*comparison, comparison->slack(), checks.endpoint[check], kNone, check);
    auto endpoint = int32_t(checks.endpoint_pin.size());
    for (const int32_t pin : request_.unconstrained_pins) {
      values_.for_each_arrival(values_.pin_node[pin], [&](Point at, int min_max) {
        if (min_max != min_max_ || std::ranges::count(values_.hidden_tags, values_.row_tag[at.row])) return;
        const double lead = excess(0.0, values_.arrival(at, min_max), min_max);
        const Comparison none{kNone, kNone, min_max, at, {}, 0.0, 0.0, lead, 0.0, -INFINITY};
        add_end({none, pin, kNone, {}, request_.unique_pins}, endpoint, !request_.filter.starts.empty(),
                mixed(pin, request_.edges_differ ? at.transition : 0));
      });
      ++endpoint;
    }
    queue_.swap(pending_);
    std::make_heap(queue_.begin(), queue_.end(), comes_later);
  }

  // A latch checks each path against both its opening and its closing edge, but the path counts once.
  void open_end(const Detour& detour) {
    const Checks& checks = checker_.checks;
    const Comparison comparison = *checker_.compare(detour.branch);
    const int32_t pin = checks.endpoint_pin[detour.endpoint], relation = comparison.relation;
    uint64_t tail = mixed(1, pin);
    if (!request_.unique_pins)
      tail = mixed(mixed(tail, comparison.data.index()), checks.capture_clock[relation]);
    if (request_.edges_differ) tail = mixed(tail, comparison.data.transition);
    add_end({comparison, pin, checker_.capture_path(comparison), checker_.fixed_crpr(comparison),
             request_.unique_pins || checks.kind[relation] == kLatchSetup},
            detour.endpoint, request_.needs_start[relation], tail);
  }

  void add_end(const End& end, int32_t endpoint, bool needs_start, uint64_t tail) {
    const Point at = end.comparison.data;
    Unmet unmet =
        launches_.after({int32_t(request_.filter.throughs.size()), needs_start}, end.pin, at.transition);
    unmet = launches_.after(unmet, values_.node_pin[at.node], at.transition);
    const double gain = launches_.gain(at, min_max_, unmet, end.capture_path).value + end.fixed.crpr;
    if (gain == INFINITY) return;
    add_pending(end.comparison, end.comparison.slack(gain), endpoint, int32_t(steps_.size()), kNone);
    steps_.push_back({at, kNone, kNone, int32_t(ends_.size()), unmet, 0.0, 0.0, tail});
    ends_.push_back(end);
  }

  double slack_by(const Step& step, const Branch& branch) {
    const End& end = ends_[step.end];
    const double rest =
        branch.begins_path
            ? checker_.clock_paths.crpr(branch.clock_path, end.capture_path)
            : launches_.gain(branch.candidate.from, min_max_, branch.unmet, end.capture_path).value;
    return end.comparison.slack(step.behind + branch.behind + (rest + end.fixed.crpr));
  }

  // Queues the branches of a step but the worst, which it returns. That one is queued too if it is better
  // than the detour's bound had promised, since another path may then come first.
  int32_t worst_branch(const Detour& detour, int32_t index) {
    const Step& step = steps_[index];
    slacks_.clear();
    int32_t worst = kNone;
    for (const Branch& branch : branches_) {
      slacks_.push_back(slack_by(step, branch));
      if (worst == kNone || slacks_.back() <= slacks_[worst]) worst = int32_t(slacks_.size()) - 1;
    }
    if (worst != kNone && slacks_[worst] > detour.unborrowed + kRounding) worst = kNone;
    for (int32_t branch = 0; size_t(branch) < slacks_.size(); ++branch)
      if (branch != worst)
        add_pending(ends_[step.end].comparison, slacks_[branch], detour.endpoint, index, branch);
    return worst;
  }

  uint64_t tail_with(const Step& step, const Branch& branch) const {
    const Candidate& by = branch.candidate;
    if (by.arc == kNone) return mixed(step.tail, 0);
    if (!request_.unique_pins) return mixed(mixed(step.tail, by.arc), by.from.index());
    const int32_t pin = values_.arc_pin[by.arc];
    const uint64_t tail = mixed(mixed(step.tail, pin), branch.begins_path ? kNone : by.from.node);
    return request_.edges_differ ? mixed(tail, by.from.transition) : tail;
  }

  void follow(const Detour& detour) {
    for (int32_t index = detour.step, chosen = detour.branch;; chosen = kNone) {
      const Step step = steps_[index];
      branches_.clear();
      launches_.list_branches(step.at, min_max_, step.unmet, branches_);
      if (chosen == kNone && (chosen = worst_branch(detour, index)) == kNone) return;
      const Branch& branch = branches_[chosen];
      const Candidate& by = branch.candidate;
      const uint64_t tail = tail_with(step, branch);
      if (branch.begins_path) {
        if (!ends_[step.end].may_repeat || seen_.insert(tail).second) report(detour.endpoint, index, branch);
        return;
      }
      // The worst path that comes to a point over some pins makes all later ones over those pins redundant.
      if (request_.unique_pins &&
          !seen_.insert(mixed(mixed(mixed(tail, by.from.index()), step.end), branch.unmet.throughs)).second)
        return;
      steps_.push_back(
          {by.from, index, by.arc, step.end, branch.unmet, by.delay, step.behind + branch.behind, tail});
      index = int32_t(steps_.size()) - 1;
    }
  }

  void report(int32_t endpoint, int32_t index, const Branch& first) {
    const End& end = ends_[steps_[index].end];
    const Comparison& comparison = end.comparison;
    const double unborrowed = slack_by(steps_[index], first), slack = std::max(unborrowed, comparison.floor);
    ++found_at_[endpoint];
    if (slack < request_.slack_min) return;
    const auto common = end.capture_path == kNone
                            ? end.fixed
                            : checker_.clock_paths.common(first.clock_path, end.capture_path);
    const Candidate& by = first.candidate;
    const Point from = by.arc == kNone ? steps_[index].at : by.from;
    found_.check.push_back(comparison.check);
    found_.endpoint_pin.push_back(end.pin);
    found_.slack.push_back(slack + 0.0);
    found_.borrowed.push_back(slack - unborrowed);
    found_.crpr.push_back(common.crpr + (end.capture_path == kNone ? 0.0 : end.fixed.crpr));
    found_.common_node.push_back(common.node);
    found_.capture_arrival.push_back(comparison.capture_arrival);
    found_.margin.push_back(comparison.margin);
    found_.first_arc.push_back(by.arc);
    found_.from_node.push_back(from.node);
    found_.from_tag.push_back(values_.row_tag[from.row]);
    found_.from_transition.push_back(int8_t(from.transition));
    found_.departure.push_back(by.departure);
    found_.drive_delay.push_back(drive_delay(index));
    if (request_.with_pins) list_pins(index, by, end.pin);
    found_.pins.end_path();
  }

  // A driver outside the design is an arc with a table but no pin, from the port to the start of its net.
  double drive_delay(int32_t index) const {
    double delay = 0;
    for (; steps_[index].arc != kNone; index = steps_[index].next) {
      const Step& step = steps_[index];
      if (values_.arc_pin[step.arc] != kNone || values_.arcs.is_wire(step.arc)) break;
      if (values_.node_pin[steps_[step.next].at.node] == kNone) delay += step.delay;
    }
    return delay;
  }

  // A path begins at the register's own pin, not at what drives that.
  void list_pins(int32_t index, const Candidate& first, int32_t endpoint_pin) {
    PinLists& pins = found_.pins;
    const Role role = values_.role(first.arc);
    if (role == kIdeal) pins.add(values_.node_pin[first.from.node], first.from, first.departure, true);
    if (role == kLaunch || role == kLatch)
      pins.add(values_.arc_pin[first.arc], first.from, first.departure, false);
    for (double arrival = first.arrival(); index != kNone; index = steps_[index].next) {
      const Step& step = steps_[index];
      pins.add(values_.node_pin[step.at.node], step.at, arrival, true);
      pins.add(step.arc == kNone ? endpoint_pin : values_.arc_pin[step.arc], step.at, arrival, false);
      arrival += step.delay;
    }
  }

  Checker& checker_;
  const Propagated& values_;
  const PathRequest& request_;
  const int min_max_;
  std::optional<Launches> filtered_;
  Launches& launches_;             // without a filter, those that earlier searches have worked out
  std::vector<int64_t> found_at_;  // by endpoint
  std::vector<End> ends_;
  std::vector<Step> steps_;
  std::vector<Detour> queue_, pending_;
  std::vector<Branch> branches_;
  std::vector<double> slacks_;  // of `branches_`
  std::unordered_set<uint64_t> seen_;
  FoundPaths found_;
};

}  // namespace

FoundPaths find_paths(Checker& checker, const PathRequest& request) {
  return PathSearch(checker, request).run();
}

}  // namespace atlas::signoff
