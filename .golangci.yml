version: "2"
linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - gocritic
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    depguard:
      # One rule for each layer of docs/architecture.md, from the bottom, and then the rules that cross layers.
      rules:
        1-base:
          files:
            - "**/internal/base/**"
            - "**/connectors/errcode/**"
            - "**/assets/**"
            - "!$test"
          list-mode: lax
          allow: [stevedore/internal/base, stevedore/connectors/errcode]
          deny:
            - { pkg: stevedore, desc: imports run downward }
        2-record:
          files:
            - "**/connectors/record/**"
            - "!$test"
          list-mode: lax
          allow: [stevedore/internal/base, stevedore/connectors/errcode]
          deny:
            - { pkg: stevedore, desc: imports run downward }
        3-contracts:
          files:
            - "**/components/*.go"
            - "**/connectors/*.go"
            - "!$test"
          list-mode: lax
          allow: [stevedore/connectors$, stevedore/connectors/record, stevedore/connectors/errcode]
          deny:
            - { pkg: stevedore, desc: imports run downward }
        4-libraries:
          files:
            - "**/internal/expr/**"
            - "**/internal/formats/**"
            - "**/internal/secret/**"
            - "**/internal/script/**"
            - "**/internal/sqltext/**"
            - "**/internal/spill/**"
            - "**/internal/stores/**"
            - "**/internal/rowdiff/**"
            - "**/internal/incremental/**"
            - "**/internal/builtinapi/**"
            - "**/projectstore/**"
            - "!$test"
          list-mode: lax
          allow: [stevedore/components$, stevedore/connectors$, stevedore/connectors/record, stevedore/connectors/errcode, stevedore/internal/base, stevedore/internal/expr, stevedore/internal/formats, stevedore/internal/secret, stevedore/internal/script, stevedore/internal/sqltext, stevedore/internal/spill, stevedore/internal/stores, stevedore/internal/rowdiff, stevedore/internal/incremental, stevedore/internal/builtinapi]
          deny:
            - { pkg: stevedore, desc: imports run downward }
        5-components:
          files:
            - "**/components/**"
            - "!**/componenttest/**"
            - "!$test"
          list-mode: lax
          allow: [stevedore/connectors/record, stevedore/connectors/errcode]
          deny:
            - { pkg: stevedore/internal/engine, desc: imports run downward }
            - { pkg: stevedore/internal/workspace, desc: imports run downward }
            - { pkg: stevedore/internal/cli, desc: imports run downward }
            - { pkg: stevedore/projectstore, desc: imports run downward }
            - { pkg: stevedore/app, desc: imports run downward }
            - { pkg: stevedore/builtin$, desc: imports run downward }
            - { pkg: stevedore/connectors/, desc: imports run downward }
        5-connectors:
          files:
            - "**/connectors/**"
            - "!**/connectortest/**"
            - "!$test"
          deny:
            - { pkg: stevedore/internal/engine, desc: imports run downward }
            - { pkg: stevedore/internal/workspace, desc: imports run downward }
            - { pkg: stevedore/internal/cli, desc: imports run downward }
            - { pkg: stevedore/projectstore, desc: imports run downward }
            - { pkg: stevedore/app, desc: imports run downward }
            - { pkg: stevedore/builtin$, desc: imports run downward }
            - { pkg: stevedore/components, desc: imports run downward }
        6-engine:
          files:
            - "**/internal/engine/**"
            - "!$test"
          list-mode: lax
          allow: [stevedore/connectors/record, stevedore/connectors/errcode]
          deny:
            - { pkg: stevedore/internal/workspace, desc: imports run downward }
            - { pkg: stevedore/internal/cli, desc: imports run downward }
            - { pkg: stevedore/projectstore, desc: imports run downward }
            - { pkg: stevedore/app, desc: imports run downward }
            - { pkg: stevedore/builtin$, desc: imports run downward }
            - { pkg: stevedore/components/, desc: imports run downward }
            - { pkg: stevedore/connectors/, desc: imports run downward }
        7-workspace:
          files:
            - "**/internal/workspace/**"
            - "!$test"
          list-mode: lax
          allow: [stevedore/connectors/record, stevedore/connectors/errcode, stevedore/connectors/cleartext]
          deny:
            - { pkg: stevedore/internal/cli, desc: imports run downward }
            - { pkg: stevedore/app, desc: imports run downward }
            - { pkg: stevedore/builtin$, desc: imports run downward }
            - { pkg: stevedore/components/, desc: imports run downward }
            - { pkg: stevedore/connectors/, desc: imports run downward }
        8-command-line:
          files:
            - "**/internal/cli/**"
            - "!$test"
          list-mode: lax
          allow: [stevedore/connectors/record, stevedore/connectors/errcode]
          deny:
            - { pkg: stevedore/app, desc: imports run downward }
            - { pkg: stevedore/builtin$, desc: imports run downward }
            - { pkg: stevedore/components/, desc: imports run downward }
            - { pkg: stevedore/connectors/, desc: imports run downward }
        8-window:
          files:
            - "**/app/*.go"
            - "**/app/internal/**"
            - "!**/uitest/**"
            - "!$test"
          list-mode: lax
          allow: [stevedore/connectors/record, stevedore/connectors/errcode]
          deny:
            - { pkg: stevedore/builtin$, desc: shared code branches on a capability }
            - { pkg: stevedore/components/, desc: shared code branches on a capability }
            - { pkg: stevedore/connectors/, desc: shared code branches on a capability }
        canvas-knows-no-data:
          files:
            - "**/canvas/**"
          list-mode: lax
          allow: [stevedore/canvas, stevedore/assets, stevedore/internal/testkit/testseed]
          deny:
            - { pkg: stevedore, desc: the canvas knows nothing of scripts }
        store-reads-no-script:
          files:
            - "**/projectstore/**"
          deny:
            - { pkg: stevedore/internal/script, desc: the store keeps documents and does not read them }
        three-connectors-prove-the-public-contract:
          files:
            - "**/connectors/mysql/**"
            - "**/connectors/sqlite/**"
            - "**/connectors/s3/**"
            - "!$test"
          deny:
            - { pkg: stevedore/internal, desc: another module could not import it }
            - { pkg: stevedore/connectors/internal, desc: another module could not import it }
        fyne-stays-in-the-window:
          files:
            - "$all"
            - "!**/app/**"
            - "!**/canvas/**"
          deny:
            - { pkg: fyne.io, desc: only app and canvas draw }
            - { pkg: stevedore/canvas, desc: only app and canvas draw }
        session-has-no-widgets:
          files:
            - "**/app/internal/session/**"
            - "**/app/internal/background/**"
          deny:
            - { pkg: fyne.io, desc: the models are tested without a window }
            - { pkg: stevedore/canvas, desc: the models are tested without a window }
            - { pkg: stevedore/app/internal/views, desc: the models are tested without a window }
            - { pkg: stevedore/app/internal/widgets, desc: the models are tested without a window }
            - { pkg: stevedore/app/internal/designer, desc: the models are tested without a window }
        widgets-know-no-data:
          files:
            - "**/app/internal/widgets/**"
            - "!$test"
          list-mode: lax
          allow: [stevedore/canvas, stevedore/app/internal/widgets, stevedore/app/internal/background]
          deny:
            - { pkg: stevedore, desc: a widget knows nothing of scripts }
        test-kits-stay-in-tests:
          files:
            - "!$test"
            - "!**/internal/testkit/**"
            - "!**/uitest/**"
            - "!**/componenttest/**"
            - "!**/connectortest/**"
          deny:
            - { pkg: stevedore/internal/testkit, desc: only tests may use it }
            - { pkg: stevedore/components/componenttest, desc: only tests may use it }
            - { pkg: stevedore/connectors/connectortest, desc: only tests may use it }
            - { pkg: stevedore/app/internal/uitest, desc: only tests may use it }
            - { pkg: github.com/johannesboyne/gofakes3, desc: only tests may use it }
    lll:
      line-length: 140
      tab-width: 4
    misspell:
      ignore-rules: [doub] # how SQLite abbreviates DOUBLE
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
        - name: error-return
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: unused-parameter
        - name: var-naming
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-parallel-runners: true
