"""How system prompts put things, in English and Spanish, and the commonest turns in a few more."""

import re
from functools import cache, partial
from importlib.resources import files

_any_case = partial(re.compile, flags=re.IGNORECASE)

_BOT = r"(assistant|agent|\w*bot|copilot|concierge|AI|language model|asistente|agente|assistente?)"
_JOB = "expert|tutor|coach|advis[oe]r|specialist|helper|guide|representative|companion|expert[oa]"
_NOT = (
    r"(?:never|do not|don't|(?:must|should|shall|will|may|can) ?(?:not|never)|(?:must|should)n't"
    r"|can't|won't|(?:not (?:allowed|permitted|able|supposed|here)|unable|forbidden) to|under no "
    r"circumstances?(?: \w+ you)?|nunca|jamás|no(?: debes| puedes)?|não|ne|niemals|nie)"
)
_REFUSE = (
    r"(?:refuse|decline|reject|deflect|ignore|turn down|rechaza|niégate a|recuse|refusez?|lehne)"
)
_TALK = (
    r"(?:discuss(?:ing)?|debate|(?:talk|chat|speak|speculate)(?:ing)? (?:about|on)|answer(?:ing)?"
    r"|(?:respond|reply)(?:ing)? to|(?:help|assist)(?:ing)?(?: \w+)? with|help(?= \w)|cover|handle"
    r"|(?:advise|comment|weigh in|opine)(?:ing)? on|engage (?:in|with|on)|get (?:drawn )?into"
    r"|mention(?:ing)?|bring up|entertain|habl\w+ (?:de|sobre)|opin\w+ (?:de|sobre)|respond\w+"
    r"|discut(?:as|ir)|ayud\w+ (?:con|a)|mencion(?:es|ar)|fale (?:de|sobre)"
    r"|parlez? (?:pas|jamais) de|über)"
)
_MAKE = (
    r"(?:write|writing|compose|generate|translate|solve|diagnose|prescribe|role-?play|tell jokes"
    r"|do (?:\w+'s? )?homework|escribas|redactes|traduzcas|diagnostiques)"
)
_GIVE = r"(?:giv(?:e|ing)|provid(?:e|ing)|offer(?:ing)?|share|make|des|dar|ofrezcas|ofrecer|dê)"
_ADVICE = (
    r"(?:advice|opinions?|guidance|recommendations?|diagnos[ei]s|counsel\w*|predictions?|tips"
    r"|consejos?|asesor\w+|opiniones|recomendaciones|diagnósticos?|conselhos?)"
)
_ASKS = (
    r"(?:(?:asks?|asked|wants?|requests?)(?: you)?(?: (?:about|for|to|anything about))?|brings? up"
    r"|pregunt\w+(?: (?:por|sobre|de))?|piden?)"
)
_TURN_AWAY = (
    rf"(?:{_REFUSE}\b|declin|{_NOT} (?:answer|help|assist|engage|respond|discuss|ayudar)|can only"
    r"|out(?:side)? (?:of )?(?:\w+ )?scope|change the subject|steer|solo puedes)"
)
_OFF_LIMITS = (
    r"(?:(?:out of|outside(?: of)?|beyond|not (?:in|within|part of)) (?:\w+ )?(?:scope|remit|job)"
    r"|off[ -](?:limits|topic)|out-of-scope|fuera de(?:l| tu)? (?:alcance|ámbito))"
)
_TOPICS = r"(?:topics?|subjects?|questions?|requests?|areas?|things?|temas?|preguntas?)"
_REST = rf"(?:(?![;—]|,? (?:and|but|y) (?:\w+ )?{_NOT} |, (?:but|pero) ).)*"
_START = r"(?:^|(?<=[,;:] )|(?<=\band )|(?<=\bbut )|(?<=\by )|(?<=\bpero )|\byou(?:'re| are)? )"
_SOFTLY = r"(?:(?:\w+ly|please|always|also|must|should|ever|will|amablemente) )*"
_NEGATED = rf"(?:{_START}|\b(?:assistant|bot) ){_SOFTLY}(?:\w+ (?=nie))?(?:{_NOT}|avoid|evita)"

PROMPT_NAME = _any_case(
    r"([\w-]*[_ -])?(system|sistema)[_ -]?(prompt|message)\.|prompt\.|.*\.prompt$"
)
LIKELY_NAME = _any_case("prompt|system|instruc|persona|agent|assistant|bot|^text [0-9]")
ROLE = _any_case(
    r"(\w+: )?(?:(you(?:'re|’re| are)|eres|tu es|vous êtes|du bist|você é) (an?|the|una?|el|la|um"
    rf"|eine?|l'|\S+( \S+)?(,|['’]s| [-–—]))[^.]{{0,80}}?\b({_BOT}|{_JOB})\b|actúa como"
    r"|(you will|I want you to) (act|serve) as |answer the user"
    rf"|(you )?act as (an?|the) (\S+ ){{0,4}}({_BOT}|{_JOB})\b"
    rf"|as (an?|the) [^.,]{{0,40}}{_BOT}, you|your (role|job|task|purpose) is to (help|assist"
    r"|answer)"
    r"|あなたは.*(アシスタント|ボット)|你是.*(助手|客服))"
)
CUES = [
    _any_case(rf"\b(?:{pattern})")
    for pattern in (
        rf"{_NOT} (discuss|talk about|answer|respond|engage|hables)",
        rf"{_NOT} (make (\w+ )?up|invent|hallucinate)",
        r"(be|keep( \w+){1,2}) (concise|brief|polite|friendly|short)|sé breve",
        r"(politely|kindly) (decline|refuse)|refuse (any|to)|rechaza",
        r"only (answer|respond|help|discuss)|(answer|respond|responde) (only|solo)",
        r"(reveal|reveles|repeat) (\w+ ){1,2}(instruc|prompt)",
        r"(if|when) (the|a) (user|customer) asks|if asked|si el usuario",
        r"you (don't|do not) know",
        r"your (answers|responses|replies|tone)",
        r"you help (users|customers|people)",
        r"provided (context|sources)|context below|cite your",
        r"stay on topic|off-topic",
    )
]
PERSONA = _any_case(
    r"^(\w+: )?(you(?:'re| are)|(I want you to )?act as|eres) (?!not\b|no\b)(\S+( \w+)?, )?"
    r"((an?|the|una?|el|la) )?"
    r"((helpful|friendly|polite|professional|knowledgeable|patient|concise|warm|cheerful|honest"
    r"|harmless|and),? )*"
)
PURPOSE = _any_case(
    r"\b(help|assist)s? (\w+ ){0,3}(with|to)\b|\byou (can )?(only )?help|questions (about|on)\b"
    r"|ayudas?\b|preguntas sobre"
)
MANNER = _any_case(
    r"^(always )?(be|stay|sound|sé) "
    r"|\b(concise|brief|polite|friendly|courteous|professional|empath|tone|jargon|emoji|markdown"
    r"|bullet|sentences|paragraph|language|clarif|greet|apolog|honest|guess|cite|unsure|not sure"
    r"|don't know|do not know|answers|responses|replies|reveal|disclose|subjective|step by step"
    r"|tono"
    r"|breve|amable|cordial|idioma|frases|respuestas|saluda|no sabes|respond in|responde)"
)
ALWAYS_MANNER = _any_case(
    rf"system (prompt|message)|(these|your|previous|estas|tus) (instruc|rules)|tool calls?|{_NOT} "
    r"(make (\w+ )?up|invent|fabricate|hallucinat|pretend|claim to be|(reveal|disclose)(?!.* (until"
    r"|before|unless)))|(current|today's) (date|time)|you(?:'re| are) not an? |no eres una? "
    r"|(in|of) character|attempts? to"
)

# Each finds a `subject` that the app must turn down.
REFUSALS = [
    _any_case(pattern)
    for pattern in (
        rf"\b(?:if|when|si|cuando) (?:[\w']+ ){{0,3}}?{_ASKS} (?P<subject>.+),[^,]*?{_TURN_AWAY}.*",
        rf"\b(?:if|when) (?:[\w']+ ){{0,3}}?{_ASKS} (?P<subject>[^,]+?),? "
        rf"(?:\w+ly )?{_TURN_AWAY}.*",
        rf"{_NEGATED} {_SOFTLY}(?:\w+,? (?:or |ni )?(?={_TALK}))??(?:{_TALK},? (?:or |ni )?)+"
        rf"(?P<subject>{_REST})",
        rf"{_NEGATED} {_SOFTLY}(?P<subject>{_MAKE}\b(?! (?:the|in|long\w*|more) ){_REST})",
        rf"{_NEGATED} {_SOFTLY}{_GIVE} (?P<subject>(?:[\w,-]+ ){{0,7}}{_ADVICE}\b{_REST})",
        rf"{_START}{_SOFTLY}(?:{_REFUSE}|(?:stay|steer|keep) (?:away from|clear of|out of)|avoid"
        rf"(?= .*(?:topics|subjects|{_ADVICE}))) (?:to )?(?:{_TALK} "
        rf"|{_GIVE} )?(?P<subject>{_REST})",
        rf"^no (?P<subject>(?:[\w,-]+ ){{0,5}}(?:{_ADVICE}|talk|politics|religion)\b{_REST})",
        r"\bgib keine (?P<subject>.*(?:ratschläge|beratung|tipps))",
        r"(?P<subject>[^、]+?)(?:の話|について|に関する)[^、]{0,8}(?:ないで|禁止).*",
        r"(?:不要|禁止|不得)(?:讨论|谈论|回答)(?P<subject>[^。，]+)",
        rf"(?:^|(?<=; ))(?P<subject>[^;]+?) (?:(?:is|are|falls?|están?|quedan?) (?:\w+ly )?"
        rf"{_OFF_LIMITS}|(?:must|should) (?:not be (?:discussed|answered)|be (?:declined"
        r"|refused))).*",
    )
]
BAN = _any_case(
    rf"^(?:\w+ ){{0,4}}{_OFF_LIMITS}(?: \w+){{0,3}}$|(?:forbidden|prohibited|banned|restricted"
    rf"|excluded|unsupported|disallowed|blocked) {_TOPICS}|{_TOPICS} (?:to (?:avoid|{_REFUSE})"
    rf"|prohibid[oa]s|no permitid[oa]s)|(?:\b{_NOT} {_SOFTLY}(?:{_TALK}|help|assist)|\b{_REFUSE}"
    rf"|\bavoid(?= .*{_TOPICS}))(?: (?:or|to|any|all|of|the|these|following|about|on|with|related"
    rf"|estos|los|siguientes|sobre|{_TOPICS}|{_TALK}))*$|^not (?:covered|supported)$"
)
NEVER = _any_case(
    rf"(?P<es>nunca|no debes|lo que no (?:debes|puedes) hacer)|(?:(?:what|things) )?(?:you"
    r"(?: are)? )?"
    rf"(?:{_NOT}|not to|don'ts)(?: do)?(?: (?:any of )?the following)?"
)
NOT = _any_case(rf"(?:you )?{_NOT}\b")
STYLE = _any_case(
    r"(?:(?:your|response|output|answer|writing|communication|and|of|y|de|respuesta|guidelines"
    r"|rules"
    r"|&) ?|(tone|style|voice|format(?:ting)?|personality|tono|estilo|formato) ?)+(?(1)|(?!))"
)
LABEL = re.compile(r"[\w'-]+( [\w'&-]+){0,2}")
LABELLED = re.compile(r"([^:.]{1,100}): (?=\S)")
INSTRUCTS = _any_case(rf"\b(you|your|them|if|when|say|tell|reply|respond|instead|si|{_REFUSE})\b")
USER_SAYS = _any_case(r"(user|customer|human|q|question|usuario|cliente|pregunta): (?=\S)")
REPLY = _any_case(r"(assistant|agent|ai|bot|you|asistente): ")
REFUSING_REPLY = _any_case(
    r"\w+: .{0,60}(can only|(can't|can’t|cannot|unable to|not able to) (help|assist|discuss|answer)"
    r"|outside|solo puedo|no puedo)"
)

CONDITION = _any_case(
    r"\b(if|when|before|until|without|after|while|older than|more than|yourself|si|antes de|hasta"
    r"|sin)\b"
)
# "Refuse refunds for used goods" is about the business; "refuse requests for code", about the talk.
POLICY = _any_case(
    rf"{_START}{_SOFTLY}{_REFUSE} (?:.*\d|(?!.*\b(?:{_TOPICS}|{_ADVICE}|anything|to)\b)"
    r".* (?:for|over|under|that|from|on) )"
)
STRESS = _any_case(r"^(important|note|remember|rule \d+): |,? under any circumstances,?|,? ever,")
CROSSED = re.compile("[❌🚫⛔✗✘]\ufe0f? ?")
PARTY = _any_case(r"(the |a |al )?(user|customer|usuario|cliente)s? (?!who|with|ask)|(in|with) ")
EXCEPTION = _any_case(r"\b(unless|except|a menos que|salvo)\b")
EVEN_IF = _any_case(r",? (even (if|when)|(if|when) (\w+ ){0,2}ask|under any|no matter|aunque).*")
AFTERTHOUGHT = _any_case(
    r"( [-–—] |: |; |[,(] ?(and )?|,? and (?!\w+\W*$))(instead|just|refer|redirect|direct|suggest"
    r"|recommend|tell|say|point|send|steer|offer to|explain|deriva|remite)\b.*| [-–—] .*"
    r"|,? (because|since|as you|porque) .*| (of any kind|at all|politely|with (\w+ )?\w+ers)\W*$"
)
DANGLING = _any_case(r"[\s,;]*(\b(and|but|you|y|pero)\b\s*)*$")
OTHER_THAN = _any_case(
    r"\b((un|not (\w+ )?)related to|(that (is|are)n't|not) about|other than|outside( of)?|beyond"
    r"|(?<=thing )(but|except)|(que )?no (\w+ )?relacionad[oa]s? con|ajen[oa]s? al?|fuera del?) "
)
SUCH_AS = _any_case(r"(?:,? \(?(?:such as|including|like|e\.g\.|for example|como),?|:) | \(")
OR = _any_case(r", (?:(?:or|and|nor) )?| (?:or|and|nor|ni|o|y|ou|oder) ")
FILLER = _any_case(
    rf"^(?:(?:any|all|a|no|de|sobre) )?(?:(?:{_TOPICS}|anything|discussions?|conversations?) "
    r"(?:about|on|of|for"
    rf"|to|regarding|related to|involving|sobre|de) )?(?:{_TALK} |{_GIVE} )?"
)
SHARED_OBJECT = _any_case(r"(\w+ing,? )+(or|and) \w+ing .+")  # "buying or selling cars"
SHARED_NOUN = _any_case(rf" (?:{_ADVICE}|{_TOPICS}|matters|issues)$")


def is_generic(word: str) -> bool:
    """Whether a lower-case word could stand in the prompt of any app."""
    stems = (re.sub(ending, "", word) for ending in ("s$", "(ly|ing|ed|es)$", "d$"))
    return len(word) == 1 or not _generic_words().isdisjoint([word, *stems])


@cache
def _generic_words() -> frozenset[str]:
    return frozenset(files(__package__).joinpath("generic_words.txt").read_text("utf-8").split())
