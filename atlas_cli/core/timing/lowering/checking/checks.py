"""The table of checks: each site's relations, worked out once for all the sites that are alike."""

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.signoff.record import Checks, Relations
from atlas_cli.core.timing.arrays import NONE, Ints
from atlas_cli.core.timing.lowering.checking.relations import NoRelation, Relater, Relation, Site
from atlas_cli.core.timing.lowering.checking.sites import SiteFinder
from atlas_cli.core.timing.lowering.numbering import (
    Numbered,
    as_columns,
    distinct_rows,
    expand,
    ids,
    marked,
    where,
)
from atlas_cli.core.timing.lowering.structure import Structure
from atlas_cli.core.timing.lowering.tagging.exceptions import Exceptions
from atlas_cli.core.timing.lowering.tags import Reach


@frozen(eq=False)
class CheckTable:
    endpoint_pin: Ints
    checks: Checks
    relations: Relations
    unconstrained_pins: Ints
    rows: list[Relation]  # [relations] with the Liberty origin, the derate and the exceptions of each


def tabulate(built: Structure, reach: Reach, relater: Relater, exceptions: Exceptions) -> CheckTable:
    graph, derates, finder = built.graph, built.derates, SiteFinder(built)
    sites, groups = finder.find(), finder.groups
    columns = (
        sites.group,
        reach.sets.of[graph.pin_node[sites.pin]],
        np.where(sites.clock_node == NONE, 0, reach.sets.of[sites.clock_node]),
        exceptions.end_sets.of[sites.pin],
        derates.of_pins(sites.pin),
        sites.borrow_limit,
    )
    rows, combination = distinct_rows(*columns)
    relations: Numbered[Relation] = Numbered()
    lists, verdicts = [], []
    for group, data, clocks, ends, derate, limit in rows:
        site = Site(
            groups[group], reach.tokens(data), reach.tokens(clocks), ends, derates.all[derate].check, limit
        )
        found = dict.fromkeys(relater.relate(site))
        lists.append([relations.number(each) for each in found if isinstance(each, Relation)])
        verdicts.append((NoRelation.EXCUSED in found, NoRelation.UNTIMED in found))
    table = as_columns(Relations, relations)

    site_of, entry = expand([*map(len, lists)], combination)
    relation = ids([number for numbers in lists for number in numbers])[entry]
    clock_count = int(table.capture_clock.max(initial=0)) + 2
    rank = (table.kind % 2).astype(np.int64) * clock_count + table.capture_clock + 1
    order = np.argsort(sites.pin[site_of].astype(np.int64) * 2 * clock_count + rank[relation], kind="stable")
    site_of, relation = site_of[order], relation[order]
    pin = sites.pin[site_of]
    is_new = np.diff(pin, prepend=np.int32(NONE)) != 0
    checks = Checks(
        np.cumsum(is_new, dtype=np.int32) - 1, relation, sites.clock_node[site_of], sites.load_node[site_of]
    )

    is_excused, is_untimed = np.array(verdicts, np.bool_).reshape(-1, 2)[combination].T
    is_unconstrained = marked(sites.pin[sites.is_expected & (is_untimed | ~is_excused)], len(graph.pin_node))
    is_unconstrained[pin] = False
    return CheckTable(pin[is_new], checks, table, where(is_unconstrained), list(relations))
