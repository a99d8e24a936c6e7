# Both are serial: roots in one file judge the code in another, and tslint has its own pool.
- id: tslint
  name: tslint
  description: Report what TorchScript would reject or run differently. Needs no torch.
  entry: tslint check
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"

- id: tslint-fix
  name: tslint fix
  description: Fix what TorchScript would reject, and check each fix with the project's own torch.
  entry: tslint fix
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
