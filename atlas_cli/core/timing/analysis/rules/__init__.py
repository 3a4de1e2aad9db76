"""Internal: design rules, which limit slew, capacitance, fanout and pulse width."""
