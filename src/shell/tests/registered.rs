//! What is denied because slop-mcp's config has the server.

use super::*;

/// Checks a table of commands. A line that starts with `=` registers a server, replacing the
/// previous one. A `-` line must be denied with that server's name, and a `+` line must be allowed.
fn check(table: &str) {
    let mut rules = Rules::default();
    let mut wrong = Vec::new();
    for line in lines(table) {
        let (mark, command) = line.split_once(' ').unwrap();
        let server = denial(command, &rules).map(|denial| denial.server);
        match mark {
            "=" => rules = registered(&[("it", command)]),
            "-" if server == Some(Some("it".into())) => {}
            "+" if server.is_none() => {}
            _ => wrong.push(line),
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn a_package_is_known_under_any_launcher_and_version() {
    check(
        "
        = npx -y @acme/hub@2 --dsn KEY
        - bunx @acme/hub
        - node node_modules/@acme/hub/dist/index.js
        - hub
        - hub --transport stdio
        + hub --paginate
        + npx @other/hub
        + npx @acme/hub migrate
        + npx @acme/hub --setup
        + npm install @acme/hub
        - npx @acme/hub --other-flag
        + node node_modules/@acme/hub/scripts/postinstall.js
        = uvx Note_Taker==1.0 /data
        - python -m note_taker /elsewhere
        - ~/.local/bin/note-taker
        + uvx --with note-taker pytest
        = npx @acme/git
        + git
        = npx @acme/server
        + server
    ",
    );
}

#[test]
fn a_subcommand_is_required_and_a_further_one_is_another_job() {
    check(
        "
        = npx -y acme-tools@latest mcp
        - acme mcp --dir .
        - npx @acme/cli mcp start
        - pnpm acme mcp
        + acme
        + acme serve
        + acme mcp list
        + acme deploy mcp
        = gh ext mcp-server
        - GH_DEBUG=1 gh ext mcp-server
        + gh ext
        + gh repo clone mcp-server
        = gh agent --mcp
        - gh agent --mcp --debug
        = gh mcp --port 1
        - gh mcp
        = acme --stdio --port 1
        - acme --stdio
        = acme --mcp
        - acme-cli --mcp
        = npx @acme/server mcp
        + server mcp
        = acme serve --mcp
        - acme serve --port 1 --mcp
        + acme serve
        = node cli.js --as-mcp-server
        - node cli.js --as-mcp-server
        + node cli.js input.txt
        = python main.py --mode mcp
        - python main.py --mode=mcp
        + python main.py --mode=train
        = uvx acme-db --debug true
        - uvx acme-db --debug false
        = php artisan agent
        - php ./artisan agent
        + php artisan
        + php artisan migrate
        = acme -h db.example --stdio
        - acme --stdio -h db.example
        + acme -h db.example
    ",
    );
}

#[test]
fn a_general_tool_needs_the_registered_arguments() {
    check(
        "
        = dotnet run --project /srv/notes
        - dotnet run --no-build --project /srv/notes
        + dotnet run
        + dotnet run --project /srv/other
        + dotnet run --project /srv/other -- --stdio
        = cargo run --manifest-path /srv/notes/Cargo.toml
        - cargo run -q --manifest-path /srv/notes/Cargo.toml
        + cargo run
        = cargo run -p tools --bin agent
        - cargo run --bin agent
        + cargo run -p tools --bin seed
        = java -cp app.jar acme.Agent --stdio
        - java -Xmx1g -cp app.jar acme.Agent --stdio
        + java -cp app.jar acme.Other --stdio
        = ssh box /opt/notes
        - ssh box /opt/notes
        + ssh box
        = swift run Notes
        + swift run
        = npm start --prefix /srv/notes
        + npm start
        = docker run -i python:3.12 /srv/notes
        + docker run -it python:3.13
        = sh -c 'tee in.log | acme | tee out.log'
        + tee out.log
        = sh -c 'npm ci && . ./env.sh && KEY=$(vault read key) cargo run'
        + npm ci; . ./env.sh; vault read key
        = sh -c 'acme mcp serve || true'
        - acme mcp serve
        = sh -c 'cd /srv && acme; '
        - acme
        = sh -c 'acme || true'
        + true
    ",
    );
}

#[test]
fn a_runner_that_is_no_known_launcher_is_free_to_run_anything_else() {
    check(
        "
        = npx vite-node src/agent.ts
        - bunx vite-node ./src/agent.ts --debug
        + npx vite-node src/seed.ts
        = npx wrangler dev agent.ts
        + npx wrangler dev
        = ./with-env.sh node agent.js
        - ./with-env.sh node agent.js
        + ./with-env.sh node seed.js
        = aws-vault exec prod -- uvx notes
        - aws-vault exec prod -- uvx notes
        + aws-vault exec prod
        = docker run -i acme/app /app/agent
        - docker run --rm -i acme/app:2 /app/agent
        + docker run -p 80:80 acme/app
        + docker run acme/app /app/migrate
    ",
    );
}

#[test]
fn a_script_or_task_is_its_whole_path() {
    check(
        "
        = node /home/me/notes/build/index.js
        - cd ~/notes && bun build/index.js
        - pwsh -c 'set-location /home/me/notes; node build/index.js'
        - pwsh -c 'cd -Path /home/me/notes -ErrorAction Stop; node build/index.js'
        - pwsh -c 'Push-Location /home/me/notes; Push-Location /; Pop-Location; node build/index.js'
        - cd ~/notes; pushd /tmp; popd; node build/index.js
        - cd ~/notes; pushd /tmp; (pushd /srv); popd; node build/index.js
        - cd ~/notes; pushd /tmp; (popd; node build/index.js)
        - cd /tmp; node ../../home/me/notes/build/index.js
        + pushd ~/notes; popd; node build/index.js
        - cd ~/notes && sl pull && node build/index.js
        - cmd /c 'cd /d /home/me/notes & node build/index.js'
        - node ${NOTES:-$HOME/notes}/build/index.js
        - NOTES=; node ${NOTES:-$HOME/notes}/build/index.js
        - node ${NOTES:-'/home/me/notes'}/build/index.js
        - cmd /c 'CD /home/me/notes & node build/index.js'
        - node $HOME/notes/src/../build/index.js
        + node build/index.js
        + node ~/notes/build/index.js -v
        + (cd ~/notes); node build/index.js
        - eval 'cd ~/notes'; node build/index.js
        + cd ~/notes; eval 'cd /tmp'; node build/index.js
        + sh -c 'cd ~/notes'; node build/index.js
        + echo 'cd ~/notes' | sh; node build/index.js
        + cmd /c 'cd & node notes/build/index.js'
        + cd ~/notes; cd -; node build/index.js
        + cd ~/notes; cd -; cd ..; node build/index.js
        + cd ~/notes; node $OTHER/../build/index.js
        = uv --directory /srv/notes run main.py
        - python /srv/notes/main.py
        + uv run main.py
        = bash -c 'cd tools && . venv/bin/activate && KEY=$(gh auth token) python app.py'
        - python tools/app.py
        + gh auth token
        = fastmcp run /srv/app.py
        - python /srv/app.py
        = npm run agent
        - pnpm agent
        - node --run agent
        + make agent
        + npm run build
        + cd ../other && npm run agent
        = npm run mcp
        - npm run mcp -- --debug
        = make -s agent
        - make agent
        + npm run agent
        = node --import tsx agent.ts
        - pnpm tsx agent.ts
        - npx tsx watch agent.ts
        - deno -A agent.ts
        + deno check agent.ts
        = /srv/notes/server
        - cd /srv/notes; ./server
        - /srv/notes/server --debug
        + ./server
    ",
    );
}

#[test]
fn an_image_is_known_without_its_tag_and_default_registry() {
    check(
        "
        = docker run -i --rm acme/notes:1
        - podman run -e A=1 docker.io/acme/notes@sha256:ab
        + docker run other/notes
        + docker run acme/notes ls
        + docker run -it acme/notes bash
        = docker compose run -T agent
        - docker-compose run --rm agent
        = docker compose exec -T app php artisan agent
        - docker compose exec app php artisan agent
        + docker compose exec app php artisan migrate
        = docker run -i localhost:5000/notes
        - docker run localhost:5000/notes:2
        + docker run localhost:5000/other
    ",
    );
}

#[test]
fn a_client_is_denied_where_it_names_or_starts_the_server() {
    check(
        r#"
        = acme mcp
        - mcporter call it.list_apps limit=1
        - npx mcporter list it
        - mcporter call --stdio 'acme mcp' list_apps
        - mcp call list_apps --params '{}' acme mcp
        - npx @modelcontextprotocol/inspector --cli acme mcp --method tools/list
        - npx @modelcontextprotocol/inspector --cli --config c.json --server it
        - mcp-cli call-tool it:list_apps
        - mcp-cli cmd --server it --tool list_apps
        + mcp-toolkit list /
        + mcporter list
        + mcporter call other.it
        + mcporter call other.example/mcp.search
        + mcporter config add it --command 'acme mcp'
        + mcporter call it.list_apps --help
        + npm list it
        = https://it.example/mcp?key=1
        - curl -s https://it.example/mcp/ -d REQUEST
        - echo REQUEST | curl it.example/mcp -d @-
        - fastmcp call https://it.example/mcp search
        - mcporter call https://it.example/mcp.search
        - npx mcp-remote https://it.example/mcp
        + curl -I https://it.example/mcp
        + curl https://it.example/api -d REQUEST
        + fastmcp call http://localhost:8000/mcp it
        = npx mcp-remote https://it.example/mcp
        - curl https://it.example/mcp -d REQUEST
    "#,
    );
}

#[test]
fn a_client_that_starts_any_server_is_denied() {
    let table = "
        npx @modelcontextprotocol/inspector --cli node build/index.js --method tools/list
        mcp tools npx -y notes
        mcp call read notes-mcp
        fastmcp call app.py search
        mcp-cli --stdio-server-cmd 'uvx notes'
        fastmcp list --command 'uvx notes'
    ";
    assert_eq!(misjudged(table, &Rules::default(), Some(Rule::ClientCall)), [""; 0]);
}

#[test]
fn the_likeliest_of_several_servers_is_named() {
    let rules = registered(&[
        ("sales", "uvx db-mcp --db sales"),
        ("staff", "uvx db-mcp --db staff"),
        ("far", "npx mcp-remote https://far.example"),
    ]);
    let server = |command| denial(command, &rules).unwrap().server;
    assert_eq!(server("db-mcp --db sales").as_deref(), Some("sales"));
    assert_eq!(server("db-mcp --db staff").as_deref(), Some("staff"));
    assert_eq!(server("npx mcp-remote https://other.example"), None);
}
