from migrate_responses.cli import main

if __name__ == "__main__":
    main(prog_name="migrate-responses")
