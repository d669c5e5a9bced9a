"""An input guardrail for the OpenAI Agents SDK.

agent = Agent("Teller", input_guardrails=[stay_in_scope(Detector.load("model"))])
print(await answer(agent, "block my card", SQLiteSession("user-1")))
"""

from agents import (
    Agent,
    GuardrailFunctionOutput,
    InputGuardrail,
    InputGuardrailTripwireTriggered,
    Runner,
    Session,
    input_guardrail,
)

from offscope import Detector
from offscope.data.chat import turns_to_judge

REFUSAL = "Sorry, I can't help with that here."


def stay_in_scope(detector: Detector) -> InputGuardrail:
    @input_guardrail(run_in_parallel=False)  # or the model starts while the check runs
    async def check_scope(context, agent, items):
        verdict = None
        for text, history in turns_to_judge([items] if isinstance(items, str) else items):
            verdict = await detector.acheck(text, history)
            if not verdict.small_talk:
                return GuardrailFunctionOutput(verdict, tripwire_triggered=not verdict.in_scope)
        return GuardrailFunctionOutput(verdict, tripwire_triggered=False)

    return check_scope


async def answer(agent: Agent, text: str, session: Session) -> str:
    try:
        return (await Runner.run(agent, text, session=session)).final_output
    except InputGuardrailTripwireTriggered:
        await session.pop_item()  # the SDK has saved the turn, and would send it with the next
        return REFUSAL
