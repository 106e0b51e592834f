"""The only code that imports Ragas or DeepEval.

Each framework is given a stand-in for its model class. The stand-in passes every step on to the
framework's own client, or lets the local judge answer it, and notes the reply in the recorder.
Other packages call in only by name, through `Metric.measure` and `Family.chat_request`. The
commands `confident` alone import a module from here, and only when they run.
"""

from importlib import import_module

from evalapp.judging.measurement.environment import seal

seal()
# The client imports these on first use, which many threads would reach at once.
for _resource in ("beta", "chat", "embeddings"):
    import_module(f"openai.resources.{_resource}")
