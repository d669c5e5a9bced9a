"""LangChain middleware that answers off-topic messages before the agent starts.

agent = create_agent(llm, tools, middleware=[stay_in_scope(Detector.load("model"))])
"""

from langchain.agents.middleware import AgentMiddleware, before_agent
from langchain_core.messages import AIMessage

from offscope import Detector, OffscopeError
from offscope.data.chat import turns_to_judge


def stay_in_scope(
    detector: Detector, refusal: str = "Sorry, I can't help with that here."
) -> AgentMiddleware:
    def end_with(answer):
        return {"messages": [AIMessage(answer)], "jump_to": "end"}

    @before_agent(can_jump_to=["end"])
    def check_scope(state, runtime):
        try:
            for text, history in turns_to_judge(state["messages"]):
                verdict = detector.check(text, history)
                if not verdict.small_talk:
                    return None if verdict.in_scope else end_with(refusal)
        except OffscopeError as error:  # such as a message over the length limit
            return end_with(f"{refusal} {error}")
        return None

    return check_scope
