from vtgraph.cli import main

main()
