# Commands for trying and developing xform; docs/development.md describes them.
.PHONY: test lint format print-compile-command

export PG_CONFIG

test:
	@test/install-packages test
	@+test/cluster with test/run $(T)

lint format:
	@test/install-packages lint
	@+test/lint $(if $(filter format,$@),--format) $(FILES)

print-compile-command:
	@echo '$(CC) $(CFLAGS) $(CPPFLAGS)'
