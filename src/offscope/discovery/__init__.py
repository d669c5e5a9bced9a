"""What users ask for that the bot lacks."""

from offscope.discovery.groups import Group
from offscope.discovery.search import LABEL_COLUMNS, Discovery, discover
from offscope.discovery.traffic import Message

__all__ = ["LABEL_COLUMNS", "Discovery", "Group", "Message", "discover"]
