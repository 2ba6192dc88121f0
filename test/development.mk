# Commands for trying and developing xform; docs/development.md describes them.
.PHONY: demo test fuzz fuzz-projects sanitize bench lint format deb dist test-packages test-long print-compile-command

export PG_CONFIG

demo:
	@test/install-packages build
	@+test/cluster with docs/examples/larkspur/demo

test:
	@test/install-packages test
	@+test/cluster with test/run $(T)

# The long forms of the tests that repeat something.
test-long:
	@+XFORM_ROUNDS=200 XFORM_RUNS=10000 $(MAKE) --no-print-directory test \
		T='test/t/faults.pl test/t/leaks.pl test/t/reuse_property.pl'

test-packages:
	@test/install-packages deb
	@+test/packages

fuzz:
	@test/install-packages test
	@+test/fuzz/run $(or $(SECONDS),300) $(T)

fuzz-projects:
	@test/install-packages test
	@+test/cluster with test/fuzz_projects.py --rounds $(or $(ROUNDS),200) --seed $(or $(SEED),1)

sanitize:
	@test/install-packages test
	@+test/sanitize $(T)

# PostgreSQL's own defaults, but for room to cache the data.
BENCH_SETTINGS = fsync=on max_worker_processes=8 shared_buffers=2GB
PEERS = $(if $(DBT),--dbt '$(DBT)',--dbt .cache/peers/bin/dbt --sqlmesh .cache/peers/bin/sqlmesh)

bench:
	@test/install-packages bench
	@$(if $(DBT),,test/virtualenv peers test/bench/requirements.txt)
	@+test/cluster with $(BENCH_SETTINGS) test/benchmark.py $(PEERS) \
		$(SCALE:%=--scale %) $(ROUNDS:%=--rounds %) $(B)

lint format:
	@test/install-packages lint
	@+test/lint $(if $(filter format,$@),--format) $(FILES)

# PGXN wants three numbers.
RELEASE = $(shell sed -nE "s/^default_version *= *'(.*)'/\1.0/p" xform.control)

deb:
	@test/install-packages deb
	@+src/packaging/deb $(RELEASE)

# Of the last commit, not of the files as they are.
dist:
	@mkdir -p .cache
	@sed 's/@VERSION@/$(RELEASE)/' src/packaging/META.json > .cache/META.json
	git archive --prefix=xform-$(RELEASE)/ --add-file=.cache/META.json -o xform-$(RELEASE).zip HEAD

print-compile-command:
	@echo '$(CC) $(CFLAGS) $(CPPFLAGS)'
