package afterpass.core.ui;

import java.awt.Color;
import javax.swing.UIManager;

/** Colours that suit the present theme. Ask each time: the theme can change. */
enum Hue {
    RED(0xDB3B4B, 0xF0737A),
    AMBER(0xA86A00, 0xF2C55C),
    GREEN(0x208A3C, 0x6AAB73),
    BLUE(0x2E64D6, 0x7AA6F8),
    FAINT(0x6C707E, 0x9DA0A8);

    private final Color onLight;
    private final Color onDark;

    Hue(int onLight, int onDark) {
        this.onLight = new Color(onLight);
        this.onDark = new Color(onDark);
    }

    Color color() {
        Color background = UIManager.getColor("Panel.background");
        return background != null && background.getGreen() < 128 ? onDark : onLight;
    }
}
