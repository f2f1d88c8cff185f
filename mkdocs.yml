site_name: facecaffe
site_dir: build/manual
use_directory_urls: false  # So that the built pages open from disk.
strict: true
theme:
  name: readthedocs
  highlightjs: false  # It would be fetched from another site.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Start:
      - Overview: index.md
      - Installation: installation.md
      - Tutorial: tutorial.md
      - Python: python.md
      - When a score is poor: poor-scores.md
  - Photos:
      - Recognising photos: photos.md
      - Galleries: galleries.md
      - Albums: albums.md
      - Detection: detection.md
      - Models and downloads: models.md
  - Data:
      - Alignment: alignment.md
      - Training sets: data.md
      - Cleaning a set: cleaning.md
      - Public sets: importing.md
  - Training:
      - Recipes: recipes.md
      - Watching and comparing runs: runs.md
      - FaceNet: facenet.md
      - Fine-tuning: finetuning.md
      - Margins: margins.md
      - DeepID2: deepid2.md
      - Multi-task: multitask.md
      - Keypoints: keypoints.md
      - Gender: gender.md
      - Layers: layers.md
      - GPUs and several machines: scaling.md
  - Using a model:
      - Evaluation: evaluation.md
      - Other protocols: protocols.md
      - Overlap: overlap.md
      - Runtimes: runtimes.md
      - Deploying a model: deploying.md
      - Net tools: net-tools.md
  - Caffe:
      - The engine: engine.md
      - Old projects: old-projects.md
      - Stock Caffe: stock-caffe.md
  - Reference:
      - Commands: command-reference.md
      - Python: python-reference.md
      - File formats: formats.md
      - Reliability: reliability.md
      - Performance: performance.md
      - Accuracy: accuracy.md
  - Development:
      - Architecture: architecture.md
      - Contributing: contributing.md
