"""The only code that imports Ragas or DeepEval.

Each framework is given a stand-in for its model class. The stand-in passes every step on to the
framework's own client, or lets the local judge answer it, and notes the reply in the trace.
"""

from evalapp.judging.environment import seal

seal()
