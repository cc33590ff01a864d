"""`python -m mockdrift` is the `drift` command."""

from mockdrift._cli import main

main()
