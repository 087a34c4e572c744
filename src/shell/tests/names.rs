//! What is denied with no server registered.

use super::*;

#[test]
fn a_launch_is_seen_through_what_runs_it() {
    let table = r#"
        notes-mcp
        ~/bin/notes-mcp.exe --root .
        npx notes-mcp@2
        npx --registry https://example.com -y @acme/mcp
        npx -y --package=@acme/tools -- mcp-server-notes
        npx -c 'notes-mcp --stdio'
        npx tsx src/mcp-server.ts
        npx -y xcodebuildmcp
        npx acme mcp
        npx task-manager-mcp
        ${RUNNER:-npx} notes-mcp
        op run -- notes-mcp
        bash -c -- notes-mcp
        node ~/mcp-servers/notes/build/index.js
        bunx --bun notes-mcp
        pnpm -s dlx notes-mcp
        npm x notes-mcp
        uvx -q 'notes-mcp[all]==1.0'
        uvx awslabs.notes-mcp-server@latest
        uv --directory /srv run notes-mcp
        uv run -m notes_mcp.server
        pipx run --spec . notes-mcp
        poetry run python -m notes_mcp
        python3.12 notes_mcp_server.py
        node notes-mcp/dist/index.js
        node --env-file=.env node_modules/@modelcontextprotocol/server-notes/dist/index.js
        bun run mcp-server.ts
        deno run -A npm:notes-mcp
        java -Xmx1g -jar notes-mcp-1.2.jar
        cargo run -q --bin notes-mcp
        go run ./cmd/notes-mcp
        bash scripts/start-mcp-server.sh
        docker run -i -e TOKEN -v /a:/b ghcr.io/acme/notes-mcp:1
        docker --context far container run --rm -i node:22 npx notes-mcp
        docker run -i mcp/notes sqlite://data/test.db
        docker run -i mcp/filesystem /projects/mcp
        docker run -i acme/base /uvx notes-mcp
        docker run -i -p80:80 mcp/notes
        docker run -i -v/srv:/data mcp/notes
        docker run -iP mcp/notes
        docker run -dt mcp/notes
        docker run -itp 80:80 mcp/notes
        bash -eux scripts/start-mcp-server.sh
        uv run -qq notes-mcp
        bash -xec 'notes-mcp'
        bash -euo pipefail -lc 'notes-mcp'
        python -Bm notes_mcp
        python -mnotes_mcp
        python -Bmnotes_mcp --stdio
        bash -c -e 'notes-mcp'
        bash -c -o pipefail -- 'notes-mcp'
        uv run -mq notes_mcp
        run=notes-mcp; (run=ls); $run
        run=notes-mcp; echo $(run=ls); sh -c 'run=ls'; $run
        xargs -0n 1 notes-mcp
        xargs -l2 notes-mcp
        ruby -r bundler/setup mcp_server.rb
        ruby -w mcp_server.rb
        php -c php.ini mcp-server.php
        xargs -rl20 notes-mcp
        bash -ce 'notes-mcp'
        sh -ecx 'notes-mcp'
        /usr/bin/time -vf %e notes-mcp
        docker exec -dt box notes-mcp
        docker exec -i box notes-mcp
        docker run -i --rm acme/packer --mcp
        docker run -i acme/packer mcp
        notes-mcp --skip-setup --no-auto-login --login-url https://notes.example
        acme mcp serve
        acme mcp --transport stdio
        acme mcp --stdio
        acme mcp --transport=http
        deno run npm:acme mcp serve
        npx --unknown --registry https://example.com notes-mcp
        docker --unknown run notes-mcp
        RUN='npx acme'; $RUN mcp
        KEY=$(notes-mcp) ls
        slop-mcp monitor watch
        /opt/acme/bin/acme mcp
        semgrep mcp
        acme-notes mcp
        mcp dev app.py
        fastmcp run
        acme serve --mcp
        acme mcp:start
        acme start-mcp-server --project .
        codex mcp-server
        docker mcp gateway run
        docker run -i ghcr.io/acme/mcp -t stdio
        docker run -i ghcr.io/acme/notes-mcp/server:1
        docker run -i node:22 notes-mcp
        uvx cli-mcp-server
        uvx mcp-package-docs
        npx testbench-mcp
        npx -y @modelcontextprotocol/server-notes src
        notes-mcp serve /data
        uv --directory /srv/notes-mcp run main.py
        slop-mcp monitor watch.slop
        slop-mcp monitor -e 'print(1)'
        slop-mcp
        slop-mcp serve --port 3000
        uvx slop-mcp run job.slop
        slop-mcp-guard --observe -- slop-mcp serve
        A=1 sudo -E -u app env B=2 time -p nice -5 notes-mcp
        timeout --signal=INT 5 setsid -f notes-mcp
        command notes-mcp
        cmd /c npx notes-mcp
        cmd //c "npx notes-mcp"
        pwsh -NoProfile -Command "uvx notes-mcp"
        env -S 'uvx notes-mcp'
        bash -o pipefail -c "zsh -ic 'notes-mcp'"
        echo 'uvx notes-mcp' | sh
        notes-mcp </dev/null
        2>log notes-mcp
        npx 2>log notes-mcp
        \notes-"m"'cp'
        S=notes-mcp; "$S"
        export RUN='uvx notes-mcp'; $RUN
        $(which notes-mcp)
        "$HOME/bin/notes-mcp"
        for s in notes-mcp other; do uvx "$s"; done
        start() { notes-mcp; }; start
        if true; then (cd /; ! notes-mcp) & fi
        case $1 in a) notes-mcp;; esac
        echo "said: `notes-mcp`"
        diff <(notes-mcp) old
        cat <<END⏎$(notes-mcp)⏎END
        cat >a <<END⏎text⏎END⏎notes-mcp
        cat >a <<-END⏎	text⏎	END⏎notes-mcp
        cat >a <<END && notes-mcp⏎text⏎END
        echo 日本語 {😀}; notes-mcp
    "#;
    assert_eq!(misjudged(table, &Rules::default(), Some(Rule::DirectLaunch)), [""; 0]);
}

#[test]
fn input_that_reaches_a_server_is_an_injection() {
    let table = r#"
        echo REQUEST | notes-mcp
        make-requests |& notes-mcp
        cd /srv && notes-mcp <calls
        notes-mcp 0<calls >out
        notes-mcp <&3
        echo REQUEST <&3 | node app.js
        echo REQUEST | node app.js <&0
        (echo REQUEST; sleep 2) | bash -c notes-mcp
        while read -r line; do notes-mcp; done <calls
        echo REQUEST | acme mcp
        echo REQUEST | acme serve
        echo REQUEST | acme --serve
        echo REQUEST | acme --transport=stdio
        echo REQUEST | go run .
        echo REQUEST | npm start
        echo REQUEST | uvx mcp-notes-manager
        echo REQUEST | jq -c . | ./target/debug/notes
        echo REQUEST | docker run -i acme/notes
        jq -n '{method: "tools/list"}' | python -m notes
        R=REQUEST; python app.py <<<"$R"
        R=$(cat <<'END'⏎REQUEST⏎END⏎); echo "$R" | node app.js
        cat <<END | tee log | node app.js⏎REQUEST⏎END
    "#;
    assert_eq!(misjudged(table, &Rules::default(), Some(Rule::PipeInjection)), [""; 0]);
}

#[test]
fn everyday_work_is_allowed() {
    let table = r#"
        notes-mcp --version
        uv run - notes-mcp < check.py
        cat i.sh | bash -s - scripts/start-mcp-server.sh
        bash -xn scripts/start-mcp-server.sh
        bash -ce 'ls' notes-mcp
        bash -c -e 'ls' notes-mcp
        bash -c -n 'notes-mcp'
        python -mE notes_mcp
        java -jar -cp lib/notes-mcp.jar app.jar
        env -S '-u X ls' notes-mcp
        python -mpip install notes-mcp
        run=ls; (run=notes-mcp); $run
        run=ls; sh -c 'run=notes-mcp'; $run
        xargs -l2 ls notes-mcp
        ruby -c mcp_server.rb
        ruby -r json -ne 'puts 1' mcp_server.rb
        php -l mcp-server.php
        notes-mcp login
        notes-mcp -v
        notes-mcp --setup
        uvx notes-mcp --login-setup
        notes-mcp --oauth-login
        notes-mcp --clear-cache
        docker run acme/packer mcp list
        notes-mcp --global login
        notes-mcp --verbose index .
        notes-mcp --dump-config
        python tools/gen.py mcp server
        python -m mcp_utils
        notes-mcp --print-config
        notes-mcp server list
        uvx mcp-notes deploy hello
        docker run --rm acme/notes-mcp search issue
        mcp-server-tester --config tests.json
        mcp-cli --model small
        slop-mcp monitor --timeout 30
        acme mcp:list
        sha256sum mcp-stdio
        killall notes-mcp-serve
        mkdocs serve mcp
        echo REQUEST | mcp-notes validate
        acme mcp server list
        docker mcp server
        claude mcp remove serve
        claude mcp start
        npm run acme mcp serve
        bun add start-mcp-server
        npx --help -y notes-mcp
        python mcp_report.py list ./data.py
        yarn add mcp-serve
        make dist/mcp-server.js
        cd notes-mcp && python main.py
        notes-mcp 2>&1 --help
        npx notes-mcp@latest install --client cursor
        npx --help notes-mcp
        npx create-mcp-server demo
        npx @modelcontextprotocol/inspector
        npx -p notes-mcp tsc
        npx acme mcp src
        npx some-linter mcp
        go run ./tools/gen mcp
        service mcp start
        xdg-open mcp
        python scripts/mirror_mcp_server.py
        ./target/debug/deps/notes_mcp-1a2b3c
        echo REQUEST | /usr/bin/sha256sum
        echo REQUEST | ./redact.sh
        npm i notes-mcp && npm view notes-mcp
        npm run mcp-server
        bun test mcp
        bun run mcp
        uv tool install notes-mcp
        uv run --with notes-mcp --project mcp-server mypy .
        python -m pytest tests/test_mcp_server.py
        python test_mcp_server.py
        python -m notes_mcp.schema
        python -m venv mcp-server
        node scripts/build-mcp-server.mjs
        node notes-mcp/scripts/changelog.js
        node -e 'require("notes-mcp")'
        ./scripts/package-mcp-server.sh
        pwsh ./package-mcp-server.ps1
        pwsh -File package-mcp-server.ps1
        source notes-mcp/.venv/bin/activate
        notes-mcp/.venv/bin/python -m pip list
        cargo build --bin notes-mcp
        cargo run -p notes-mcp -- --help
        go test ./cmd/notes-mcp
        docker pull mcp/notes
        docker run --name notes-mcp -v notes-mcp:/data redis
        docker run --rm notes-mcp npm test
        docker run --rm notes-mcp /usr/bin/npm test
        docker run --rm notes-mcp /uv sync
        docker run -it notes-mcp:debug /busybox/sh
        docker run --rm --entrypoint ls notes-mcp
        docker exec notes-mcp ls
        sudo -iu notes-mcp whoami
        mcp install app.py
        gemini mcp add notes uvx notes-mcp
        acme mcp
        acme mcp list
        /usr/bin/readlink mcp
        slop-mcp mcp add notes uvx notes-mcp
        slop-mcp-guard doctor
        which notes-mcp; type notes-mcp; pkill -f notes-mcp
        start() { notes-mcp; }
        notes-mcp() { echo stub; }; notes-mcp
        servers=(notes-mcp other-mcp)
        echo '$(notes-mcp)' "\`notes-mcp\`"
        cat <<'END'⏎$(notes-mcp)⏎END
        sh <<END⏎echo "a \"; notes-mcp; \" b"⏎END
        cat <<END⏎ END⏎notes-mcp⏎END
        cat <<END⏎END of text⏎notes-mcp⏎END
        cat <<日本⏎中文⏎notes-mcp⏎日本
        cat <<A <<B⏎a⏎A⏎notes-mcp⏎B
        echo REQUEST | wc -c
        echo REQUEST | pbcopy
        echo REQUEST | python -m json.tool
        echo REQUEST | python scripts/validate.py
        echo REQUEST | node -e 'process.stdin.resume()'
        echo REQUEST >calls | node app.js
        echo '{"method":"initialize","params":{"rootUri":null}}' | ./language-server
    "#;
    assert_eq!(misjudged(table, &Rules::default(), None), [""; 0]);
}

#[test]
fn mcp_is_no_subcommand_where_it_is_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    let environment = Environment { directory: folder.path().into(), home: None };
    let is_denied =
        || find_denial("npx acme mcp", Language::Posix, &environment, &Rules::default()).is_some();
    assert!(is_denied());
    std::fs::create_dir(folder.path().join("mcp")).unwrap();
    assert!(!is_denied());
}
