"""LangChain middleware that answers off-topic messages before the agent starts.

agent = create_agent(llm, tools, middleware=[stay_in_scope(Detector.load("model"))])
"""

from langchain.agents.middleware import AgentMiddleware, before_agent
from langchain_core.messages import AIMessage, convert_to_openai_messages

from offscope import Detector


def stay_in_scope(
    detector: Detector, refusal: str = "Sorry, I can't help with that here."
) -> AgentMiddleware:
    @before_agent(can_jump_to=["end"])
    def check_scope(state, runtime):
        messages = state["messages"]
        if not messages or messages[-1].type != "human" or not messages[-1].text:
            return None
        history = convert_to_openai_messages(messages[:-1])
        verdict = detector.check(messages[-1].text, history=history)
        if verdict.in_scope or verdict.small_talk:
            return None
        return {"messages": [AIMessage(refusal)], "jump_to": "end"}

    return check_scope
