def form(content, origin, **more_handling):
    handling = {"answer_label": [origin, "vote", "1.0.0"], "form": "<input name=secret>", **more_handling}
    labels = [["meadows", "interactive-form", "1.0.0"], handling["answer_label"]]
    return {"content": content, "labels": labels, "metadata": {"meadows": {"form_handling": handling}}}
