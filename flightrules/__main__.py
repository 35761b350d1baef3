from flightrules.cli import main

main()
