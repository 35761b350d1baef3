"""`python -m flightrules`."""

from flightrules.cli import main

main()
