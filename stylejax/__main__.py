from stylejax.cli.main import main

main()
