"""What the mock judge replies to the metrics of conversations, tools, noise and groundedness."""

import ast
import json
import re


def reply_to(prompt, sentences, verdict_on):
    """The step and the reply, or None for a prompt of another metric."""

    def after(heading):
        return prompt.rpartition(f"{heading}:\n")[2].strip().partition("\n")[0].strip()

    def yes_no(is_good):
        return {"verdict": "yes" if is_good else "no", "reason": "Said so."}

    def rating(answer):
        good = [verdict_on(claim) == "supported" for claim in sentences(answer)]
        return all(good) + any(good)

    if prompt.endswith(("the Groundedness score is ", "the Groundedness score is:")):
        return "rating", str(rating(re.search(r"Assertion:\**\n.(.*).\n", prompt)[1]))
    if "TurnFaithfulnessMetric result" in prompt or "FAITHFULNESS SCORE:" in prompt:
        return "reason", {"reason": "Because."}
    if "ASSISTANT OUTPUT:\n" in prompt:
        return "claims", {"claims": sentences(after("ASSISTANT OUTPUT"))}
    if "\nCLAIMS:\n" in prompt:
        words = {"supported": "yes", "unsupported": "borderline", "contradicted": "no"}
        claims = ast.literal_eval(after("CLAIMS"))
        return "verdicts", {"verdicts": [{"verdict": words[verdict_on(text)]} for text in claims]}
    if "whether the LAST `assistant` message" in prompt:
        return "verdict", yes_no(
            "weather" not in ast.literal_eval(after("Messages"))[-1]["content"]
        )
    if "For the provided list of tool calls" in prompt:
        calls = prompt.rpartition("\nTool Calls:\n")[2].split("ToolCall(")[1:]
        return "verdicts", {"verdicts": [yes_no("p-99" not in call) for call in calls]}
    if "agrees with EACH context" in prompt:
        chunks, answer = ast.literal_eval(after("Contexts")), after("Actual Output")
        agree = ["12 requests" not in chunk or "20 requests" not in answer for chunk in chunks]
        return "verdicts", {"verdicts": [yes_no(agrees) for agrees in agree]}
    if not prompt.rstrip().endswith("Output:") or "input: {" not in prompt:
        return None
    given = json.JSONDecoder().raw_decode(prompt.rpartition("input: ")[2])[0]
    if "workflow" in given:
        return "goal", {"user_goal": "To know.", "end_state": given["workflow"].splitlines()[-1]}
    if "arrived_outcome" in given:
        is_reached = "weather" not in given["arrived_outcome"]
        return "verdict", {"reason": "Said so.", "verdict": str(int(is_reached))}
    if given.keys() == {"response", "context"}:
        return "rating", {"rating": rating(given["response"])}
    return None


def found_in_context(step, reply, request):
    """A judge's reply that supports a claim only where the context holds it word for word."""
    if step == "verdicts":
        prompt = request["messages"][-1]["content"]
        given = json.JSONDecoder().raw_decode(prompt.rpartition("input: ")[2])[0]
        for judged in reply["statements"]:
            judged["verdict"] = int(judged["statement"] in given["context"])
    return reply
