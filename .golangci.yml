version: "2"
linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    depguard:
      rules:
        fyne-stays-in-the-window:
          files: ["$all", "!**/app/**", "!**/canvas/**"]
          deny:
            - { pkg: fyne.io, desc: only app and canvas import Fyne }
            - { pkg: stevedore/canvas, desc: only app draws }
        canvas-knows-no-data:
          files: ["**/canvas/**"]
          deny:
            - { pkg: stevedore/internal, desc: the canvas knows nothing of scripts }
            - { pkg: stevedore/components, desc: the canvas knows nothing of scripts }
            - { pkg: stevedore/connectors, desc: the canvas knows nothing of data }
        command-line-is-below-the-window:
          files: ["**/internal/cli/**", "**/internal/workspace/**", "**/internal/receipt/**", "**/projectstore/**"]
          deny:
            - { pkg: stevedore/app, desc: imports run downward }
        workspace-is-below-its-faces:
          files: ["**/internal/workspace/**", "**/internal/receipt/**", "**/projectstore/**", "!$test"]
          deny:
            - { pkg: stevedore/internal/cli, desc: imports run downward }
        store-knows-no-engine:
          files: ["**/projectstore/**"]
          deny:
            - { pkg: stevedore/internal/engine, desc: the store keeps documents and does not read them }
            - { pkg: stevedore/internal/script, desc: the store keeps documents and does not read them }
        engine-is-below-the-workspace:
          files: ["**/internal/engine/**", "**/components/**", "**/connectors/**", "!$test"]
          deny:
            - { pkg: stevedore/app, desc: imports run downward }
            - { pkg: stevedore/internal/cli, desc: imports run downward }
            - { pkg: stevedore/internal/workspace, desc: imports run downward }
            - { pkg: stevedore/projectstore, desc: imports run downward }
        engine-knows-no-component-or-database:
          files: ["**/internal/engine/**", "**/internal/workspace/**", "**/internal/cli/**", "**/app/**", "!$test"]
          list-mode: lax
          allow: [stevedore/connectors/record]
          deny:
            - { pkg: stevedore/components/, desc: shared code knows only the contract }
            - { pkg: stevedore/connectors/, desc: shared code branches on a capability }
        components-are-below-the-engine:
          files: ["**/components/**", "**/connectors/**", "**/internal/expr/**", "**/internal/formats/**", "**/internal/script/**", "!$test"]
          deny:
            - { pkg: stevedore/internal/engine, desc: imports run downward }
        connectors-are-below-components:
          files: ["**/connectors/**", "!$test"]
          deny:
            - { pkg: stevedore/components, desc: imports run downward }
        record-is-the-ground-floor:
          files: ["**/connectors/record/**", "!$test"]
          deny:
            - { pkg: stevedore/connectors, desc: imports run downward }
        stand-ins-stay-in-tests:
          files: ["!$test", "!**/internal/test*/**", "!**/internal/scripttest/**", "!**/internal/conformance/**", "!**/app/internal/uitest/**"]
          deny:
            - { pkg: stevedore/internal/test, desc: only tests may use it }
            - { pkg: github.com/johannesboyne/gofakes3, desc: only tests may use it }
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
