from memoryhub_client.cli import main

main()
