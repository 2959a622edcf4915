"""The protocols and the formats as tables, from the same records that drive them."""

from caltech_eval.formats.registry import readers
from caltech_eval.messages import spell
from caltech_eval.output.tables import PrintedTable
from caltech_eval.scoring.protocol import Protocol
from caltech_eval.scoring.rules import Settings

_SETTINGS_PER_LINE = 4


def _spelt(settings: Settings) -> list[str]:
    return [f"{name}={spell(value)}" for name, value in settings.items()]


def _listed_settings(protocol: Protocol, every_setting: bool) -> Settings:
    values = protocol.rules.values
    if every_setting:
        idle = protocol.idle_settings(protocol.rules)
        return {name: value for name, value in values.items() if name not in idle}
    defaults = type(protocol.rules)().values
    return {name: value for name, value in values.items() if value != defaults[name]}


def protocol_table(protocol: Protocol, every_setting: bool) -> PrintedTable:
    rows = [[name, " ".join(_spelt(settings))] for name, settings in protocol.subsets.items()]
    settings = _spelt(_listed_settings(protocol, every_setting))
    notes = []
    label = "Settings:"
    for start in range(0, len(settings), _SETTINGS_PER_LINE):
        notes.append(" ".join([label, *settings[start : start + _SETTINGS_PER_LINE]]))
        label = " " * len(label)
    notes.append("Metrics: " + ", ".join(metric.heading for metric in protocol.metrics))
    notes += [f"--bug-for-bug: {fault.description}" for fault in protocol.faults]
    return PrintedTable(
        ["Subset", "Settings"], rows, f"{protocol.name}: {protocol.reference}", notes
    )


def format_tables() -> list[PrintedTable]:
    truth = [[format.name, reader.description] for format, reader in readers(of_truth=True)]
    detections = [[format.name, reader.description] for format, reader in readers(of_truth=False)]
    return [
        PrintedTable(["--truth-format", "Format"], truth),
        PrintedTable(["--format", "Format"], detections),
    ]
