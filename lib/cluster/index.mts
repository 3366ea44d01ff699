// What `import` loads. The classes are those that `require` gives.

import { preferArrowModule } from '../result/arrow-module.js'

preferArrowModule()

export * from './index.js'
