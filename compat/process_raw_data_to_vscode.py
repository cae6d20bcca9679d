#!/usr/bin/env python3
"""Writes test.drcctprof from jitsight.data in this folder. Arguments go to 'jitsight report'."""
import os
import sys

if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
    sys.exit("Usage: process_raw_data_to_vscode.py SOURCE_FOLDER [RECORDING...] [REPORT OPTIONS]")
jitsight = os.path.join(os.path.dirname(os.path.realpath(__file__)), "..", "bin", "jitsight")
os.execv(jitsight, [jitsight, "report", "-o", "test.drcctprof", "--source"] + sys.argv[1:])
