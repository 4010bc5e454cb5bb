import sys

from rasplang.cli import command

sys.exit(command())
