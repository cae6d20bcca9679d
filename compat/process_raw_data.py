#!/usr/bin/env python3
"""Writes JXPerf's agent-data from jitsight.data in this folder. Arguments go to 'jitsight report'."""
import os
import sys

jitsight = os.path.join(os.path.dirname(os.path.realpath(__file__)), "..", "bin", "jitsight")
os.execv(jitsight, [jitsight, "report", "-f", "agent-data", "-o", "agent-data"] + sys.argv[1:])
