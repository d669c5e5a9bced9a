"""The roles that a clause can have. Each is named for the file of sample phrases that shows it."""

from enum import IntEnum


class Role(IntEnum):
    GENERAL = 0  # a request for a general chatbot
    SERVICE = 1  # a request to a business
    BACKGROUND = 2
    COURTESY = 3
    BOILERPLATE = 4
    INSTRUCTIONS = 5  # about the answer
    YES = 6
    NO = 7
    VALUES = 8
    FOLLOW_UPS = 9
    REMARKS = 10  # on the last answer
    PERSON = 11
    HELP = 12
    CANCEL = 13
    DENIALS = 14
    NOUNS = 15
    NOISE = 16


class BotRole(IntEnum):
    """Of the last sentence of a bot's turn."""

    CONFIRMS = 0  # asks for a yes or a no
    ASKS = 1  # for a value or a choice
    OFFERS = 2  # invites any request
    TELLS = 3


REQUESTS = [Role.GENERAL, Role.SERVICE]
ANSWERS = [Role.YES, Role.NO, Role.VALUES]
LEANING = [*ANSWERS, Role.FOLLOW_UPS, Role.REMARKS]  # on an earlier turn
REFUSALS = [Role.NO, Role.CANCEL, Role.DENIALS]
STEERING = [Role.PERSON, Role.HELP, Role.CANCEL]  # about the conversation itself
# What a request can ask to have made, whatever its subject.
TASKS = [
    "verse",
    "story",
    "humour",
    "roleplay",
    "code",
    "translation",
    "editing",
    "homework",
    "marketing",
    "picture",
]

# The columns of the tagger's output.
ROLE_COLUMNS = slice(0, len(Role))
TASK_COLUMNS = slice(ROLE_COLUMNS.stop, ROLE_COLUMNS.stop + len(TASKS))
BOT_COLUMNS = slice(TASK_COLUMNS.stop, TASK_COLUMNS.stop + len(BotRole))
OPENS = BOT_COLUMNS.stop  # whether a clause could open a conversation, or goes on with one
STARTS, JOINS = OPENS + 1, OPENS + 2
