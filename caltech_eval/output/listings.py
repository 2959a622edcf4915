"""The protocols and formats as tables, from the same records that drive them."""

import msgspec

from caltech_eval.formats.loading import DETECTION_READERS, TRUTH_READERS
from caltech_eval.output.tables import Table
from caltech_eval.protocols.result import spell
from caltech_eval.protocols.rules import Protocol, Rules


def _own_rules(rules: Rules, every: bool) -> dict[str, str]:
    plain, own = type(rules)(), msgspec.structs.asdict(rules)
    return {name: spell(value) for name, value in own.items() if every or value != getattr(plain, name)}


def protocol_table(protocol: Protocol, every_rule: bool) -> Table:
    rows = [
        [name, " ".join(f"{rule}={spell(value)}" for rule, value in own.items())]
        for name, own in protocol.subsets.items()
    ]
    rules = [f"{name}={value}" for name, value in _own_rules(protocol.rules, every_rule).items()]
    notes = [
        *(f"{'      ' if at else 'Rules:'} {' '.join(rules[at : at + 4])}" for at in range(0, len(rules), 4)),
        "Metrics: " + ", ".join(metric.heading for metric in protocol.metrics),
        *(f"--bug-for-bug: {fault.description}" for fault in protocol.faults),
    ]
    return Table(["Subset", "Rules"], rows, f"{protocol.name}: {protocol.reference}", notes)


def format_tables() -> list[Table]:
    return [
        Table([flag, "Format"], [[reader.name, reader.description] for reader in readers])
        for flag, readers in (("--truth-format", TRUTH_READERS), ("--format", DETECTION_READERS))
    ]
