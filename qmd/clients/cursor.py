"""Cursor."""

from pathlib import Path

from qmd.clients.base import Client, Edit, Launch, Setting
from qmd.config.environment import Environment


class Cursor(Client):
    name = program = "cursor"
    title = "Cursor"

    def home(self, environment: Environment) -> Path:
        return environment.home / ".cursor"

    def tools(self, environment: Environment, launch: Launch) -> list[Edit]:
        return [Setting(self.home(environment) / "mcp.json", ("mcpServers", "qmd"), launch.server())]

    def hooks(self, environment: Environment, launch: Launch) -> list[Edit]:
        return []


CLIENT = Cursor()
