import styles from "./Brand.module.css";
import logo from "./logo.svg";

export function Brand() {
  return (
    <span className={styles.brand}>
      <img src={logo} width={22} height={22} alt="" />
      Downriver
    </span>
  );
}
