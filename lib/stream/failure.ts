export { isFailure, unwrap } from '../failure.js'
