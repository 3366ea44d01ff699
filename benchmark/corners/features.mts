import type { Files } from './data.mjs'
import { fileFeatures, GROUP_FEATURES } from './groups.mjs'
import { JOIN_FEATURES } from './joins.mjs'
import { ORDER_FEATURES } from './order.mjs'
import { ROW_FEATURES } from './rows.mjs'

export const allFeatures = (files: Files) => ({
  ...ROW_FEATURES,
  ...GROUP_FEATURES,
  ...ORDER_FEATURES,
  ...JOIN_FEATURES,
  ...fileFeatures(files),
})
