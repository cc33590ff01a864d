"""Ask the agent on a real model: `python -m examples.support_agent "Where is order 1001?"`."""

import os
import sys

from examples.support_agent.agent import run_agent

if not os.environ.get("ANTHROPIC_API_KEY"):
    sys.exit("Set ANTHROPIC_API_KEY.")
print(run_agent(" ".join(sys.argv[1:]))["final"])
