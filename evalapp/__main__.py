from evalapp.cli import main

main()
