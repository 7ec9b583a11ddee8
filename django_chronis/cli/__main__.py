import sys

from django_chronis.cli import main

sys.exit(main())
