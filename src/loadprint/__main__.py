from loadprint.cli import main

main()
