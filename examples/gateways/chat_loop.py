"""A chat loop that keeps off-topic messages from the model.

    python examples/gateways/chat_loop.py MODEL LLM

The OpenAI client reads OPENAI_API_KEY and, for another provider, OPENAI_BASE_URL.
"""

import sys

from openai import OpenAI

from offscope import Detector, OffscopeError

REFUSAL = "Sorry, I can only help with your bank account."


def chat(detector: Detector, client: OpenAI, llm: str) -> None:
    messages = [{"role": "system", "content": "You are a bank's assistant."}]
    for line in sys.stdin:
        text = line.strip()
        try:
            verdict = detector.check(text, history=messages)
        except OffscopeError as error:  # such as a message over the length limit
            print(error)
            continue
        if not (verdict.in_scope or verdict.small_talk):
            print(REFUSAL)  # and the message stays out of the history, so the model never sees it
            continue
        messages.append({"role": "user", "content": text})
        answer = client.chat.completions.create(model=llm, messages=messages).choices[0].message
        messages.append({"role": "assistant", "content": answer.content})
        print(answer.content)


if __name__ == "__main__":
    model, llm = sys.argv[1:]
    chat(Detector.load(model), OpenAI(), llm)
