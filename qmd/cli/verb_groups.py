"""The verbs in `qmd memory --help`, by purpose."""

from typing import Any

from typer.core import TyperGroup

GROUPS = {
    "Recall": "search get recall day recent time_context",
    "Write": "save decide checkpoint",
    "Keep it true": "review correct forget todo reflect",
    "See what is there": "report list stats heat",
    "Tidy and carry": "archive move merge export import vault",
    "Resume a task (dory layout)": "boot active done hold stage release",
    "Events and facts (brain layout)": "event entity relation fact decay",
    "Branches and their queue (tree layout)": "load sparks propose pending approve reject expire index",
}
UNGROUPED = "Other"


class VerbsByPurpose(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        shown = {name: command for name, command in self.commands.items() if not command.hidden}
        width = max(map(len, shown))
        room = formatter.width - width - 6
        groups = {title: [name for name in names.split() if name in shown] for title, names in GROUPS.items()}
        groups[UNGROUPED] = [name for name in shown if not any(name in names for names in groups.values())]
        for title, names in groups.items():
            if names:
                with formatter.section(title):
                    formatter.write_dl([(name.ljust(width), shown[name].get_short_help_str(room)) for name in names])
