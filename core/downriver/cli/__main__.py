from downriver.cli.main import main

main(prog_name="downriver")
