import sys

from rasplang.cli import main

sys.exit(main())
