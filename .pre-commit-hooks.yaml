- id: skillmoor-verify
  name: skillmoor verify
  description: Checks the manifest, the lock and every installed file, with no network.
  entry: skillmoor verify --no-online
  language: golang
  pass_filenames: false
  always_run: true
