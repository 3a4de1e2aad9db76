"""The waveform of a generated clock."""

from atlas_cli.core.timing.design.constraints import Generation

Waveform = tuple[float, tuple[float, float]]  # period, (rise, fall)


def derive(generation: Generation, period: float, edges: tuple[float, float]) -> Waveform:
    """The generated clock's period and edges, from those of its master."""
    rise, fall = edges
    if generation.edges:
        shifts = generation.edge_shifts or (0.0, 0.0, 0.0)
        rise, fall, next_rise = (
            edges[(number - 1) % 2] + (number - 1) // 2 * period + shift
            for number, shift in zip(generation.edges, shifts, strict=True)
        )
        period = next_rise - rise
    elif generation.divide_by > 1 and generation.divide_by.bit_count() == 1:
        # A chain of toggling registers: it keeps the master's rising edge and loses its duty cycle.
        period *= generation.divide_by
        fall = rise + period / 2
    else:
        scale = generation.divide_by or 1 / generation.multiply_by
        period, rise, fall = period * scale, rise * scale, fall * scale
        if generation.duty_cycle is not None:
            fall = rise + period * generation.duty_cycle / 100
    if generation.invert:
        offset = period if rise >= period else 0.0
        rise, fall = fall - offset, rise + period - offset
    return period, (rise, fall)
