#include "exports/internal_power.hpp"

namespace atlas::exports {

std::vector<double> internal_power(const SwitchingInstances& instances, Array<int32_t> term_start,
                                   Array<PowerTerm> terms, const Tables<double>& tables,
                                   Functions& functions) {
  std::vector<double> powers(instances.instance_cell.size());
  for (size_t instance = 0; instance < powers.size(); ++instance) {
    const size_t first = instances.pin_start[instance], cell = instances.instance_cell[instance];
    double energy = 0, weights = 0;
    for (const PowerTerm& term : terms.subspan(term_start[cell], term_start[cell + 1] - term_start[cell])) {
      const size_t pin = first + term.pin, related = first + term.related_pin;
      const double weight =
          instances.density[related] * functions.probability(term.likelihood, &instances.duty[first]);
      if (weight != 0) {
        const double load = instances.load[pin], *slew = &instances.slew[2 * related];
        const double rise = look_up(tables, term.rise_table, slew[term.inverts], load, load);
        const double fall = look_up(tables, term.fall_table, slew[1 - term.inverts], load, load);
        energy += weight * (rise + fall) / 2, weights += weight;
      }
      if (!term.is_last) continue;
      // An input's groups add up. Those of an output share its transitions, by how often each causes one.
      if (weights != 0)
        powers[instance] += pin == related ? energy : energy / weights * instances.density[pin];
      energy = weights = 0;
    }
  }
  return powers;
}

}  // namespace atlas::exports
