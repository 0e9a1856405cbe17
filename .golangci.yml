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
        engine-is-below-its-faces:
          files: ["**/internal/engine/**", "**/components/**", "**/connectors/**"]
          deny:
            - { pkg: stevedore/app, desc: imports run downward }
            - { pkg: stevedore/internal/cli, desc: imports run downward }
            - { pkg: stevedore/internal/workspace, desc: imports run downward }
            - { pkg: stevedore/projectstore, desc: imports run downward }
        components-are-below-the-engine:
          files: ["**/components/**", "**/connectors/**", "!$test"]
          deny:
            - { pkg: stevedore/internal/engine, desc: imports run downward }
        connectors-are-below-components:
          files: ["**/connectors/**", "!$test"]
          deny:
            - { pkg: stevedore/components, desc: imports run downward }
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
