from atlas_cli.app import main

main()
