<VMAF version="vmaf-twin 0.1.0">
  <params qualityWidth="96" qualityHeight="72" />
  <fyi fps="379.81" />
  <frames>
    <frame frameNum="0" integer_adm2="1.000003" integer_aim="0.000000" integer_adm3="1.000002" integer_adm_scale0="1.000021" integer_adm_scale1="1.0000002235914967" integer_adm_scale2="1.0000003749835475" integer_adm_scale3="1.0000004180909632" VMAF_integer_feature_motion_sad_score="0.000000" integer_vif_scale0="1.000000" integer_vif_scale1="1.000000" integer_vif_scale2="1.000000" integer_vif_scale3="0.999999" integer_adm2_egl_1="0.999986" integer_aim_egl_1="0.000000" integer_adm3_egl_1="0.999993" integer_adm_scale0_egl_1="1.000021" integer_adm_scale1_egl_1="0.999984" integer_adm_scale2_egl_1="0.999983" integer_adm_scale3_egl_1="0.999975" integer_vif_scale0_egl_1="1.000000" integer_vif_scale1_egl_1="1.000000" integer_vif_scale2_egl_1="1.000000" integer_vif_scale3_egl_1="0.999999" psnr_y="60.000000" psnr_cb="60.000000" psnr_cr="60.000000" ciede2000="inf" integer_motion2="0.000000" integer_motion3="2.971120" vmaf="97.428641" _x003D_4k_x0020__x003C_a_x0026_b_x003E__x002C__x0020__x0022_é_x0022_="97.424828" />
    <frame frameNum="1" integer_adm2="1.000003" integer_aim="0.000000" integer_adm3="1.000002" integer_adm_scale0="1.000021" integer_adm_scale1="1.0000002216155619" integer_adm_scale2="1.0000003796594177" integer_adm_scale3="1.0000003586419377" VMAF_integer_feature_motion_sad_score="2.971120" integer_vif_scale0="1.000000" integer_vif_scale1="1.000000" integer_vif_scale2="1.000000" integer_vif_scale3="1.000000" integer_adm2_egl_1="0.999988" integer_aim_egl_1="0.000000" integer_adm3_egl_1="0.999994" integer_adm_scale0_egl_1="1.000021" integer_adm_scale1_egl_1="0.999985" integer_adm_scale2_egl_1="0.999985" integer_adm_scale3_egl_1="0.999981" integer_vif_scale0_egl_1="1.000000" integer_vif_scale1_egl_1="1.000000" integer_vif_scale2_egl_1="1.000000" integer_vif_scale3_egl_1="1.000000" psnr_y="60.000000" psnr_cb="60.000000" psnr_cr="60.000000" ciede2000="inf" integer_motion2="2.971120" integer_motion3="2.971120" vmaf="100.000000" _x003D_4k_x0020__x003C_a_x0026_b_x003E__x002C__x0020__x0022_é_x0022_="100.000000" />
    <frame frameNum="2" integer_adm2="0.847141" integer_aim="0.002926" integer_adm3="0.922108" integer_adm_scale0="0.650996" integer_adm_scale1="0.676497" integer_adm_scale2="0.888669" integer_adm_scale3="0.967044" VMAF_integer_feature_motion_sad_score="3.268990" integer_vif_scale0="0.414463" integer_vif_scale1="0.888074" integer_vif_scale2="0.955544" integer_vif_scale3="0.985021" integer_adm2_egl_1="0.846452" integer_aim_egl_1="0.002929" integer_adm3_egl_1="0.921761" integer_adm_scale0_egl_1="0.650972" integer_adm_scale1_egl_1="0.676197" integer_adm_scale2_egl_1="0.887485" integer_adm_scale3_egl_1="0.966366" integer_vif_scale0_egl_1="0.414410" integer_vif_scale1_egl_1="0.887253" integer_vif_scale2_egl_1="0.954877" integer_vif_scale3_egl_1="0.984543" psnr_y="25.978283" psnr_cb="26.161462" psnr_cr="24.258234" ciede2000="29.185598" integer_motion2="2.615193" integer_motion3="2.615193" vmaf="65.623950" _x003D_4k_x0020__x003C_a_x0026_b_x003E__x002C__x0020__x0022_é_x0022_="65.420106" />
    <frame frameNum="3" integer_adm2="0.848657" integer_aim="0.002834" integer_adm3="0.922911" integer_adm_scale0="0.650242" integer_adm_scale1="0.680214" integer_adm_scale2="0.889763" integer_adm_scale3="0.972199" VMAF_integer_feature_motion_sad_score="2.615193" integer_vif_scale0="0.413761" integer_vif_scale1="0.887736" integer_vif_scale2="0.954959" integer_vif_scale3="0.983883" integer_adm2_egl_1="0.847830" integer_aim_egl_1="0.002836" integer_adm3_egl_1="0.922497" integer_adm_scale0_egl_1="0.650210" integer_adm_scale1_egl_1="0.680009" integer_adm_scale2_egl_1="0.888614" integer_adm_scale3_egl_1="0.971055" integer_vif_scale0_egl_1="0.413754" integer_vif_scale1_egl_1="0.887073" integer_vif_scale2_egl_1="0.954465" integer_vif_scale3_egl_1="0.983097" psnr_y="25.980710" psnr_cb="26.185997" psnr_cr="24.088487" ciede2000="29.071627" integer_motion2="2.615193" integer_motion3="2.615193" vmaf="65.823080" _x003D_4k_x0020__x003C_a_x0026_b_x003E__x002C__x0020__x0022_é_x0022_="65.573890" />
  </frames>
  <pooled_metrics>
    <metric name="integer_adm2" min="0.847141" max="1.000003" mean="0.923951" harmonic_mean="0.920945" />
    <metric name="integer_aim" min="0.000000" max="0.002926" mean="0.001440" harmonic_mean="0.001438" />
    <metric name="integer_adm3" min="0.922108" max="1.000002" mean="0.961256" harmonic_mean="0.960490" />
    <metric name="integer_adm_scale0" min="0.650242" max="1.000021" mean="0.825320" harmonic_mean="0.808599" />
    <metric name="integer_adm_scale1" min="0.676497" max="1.0000002235914967" mean="0.839178" harmonic_mean="0.825114" />
    <metric name="integer_adm_scale2" min="0.888669" max="1.0000003796594177" mean="0.944608" harmonic_mean="0.943030" />
    <metric name="integer_adm_scale3" min="0.967044" max="1.0000004180909632" mean="0.984811" harmonic_mean="0.984693" />
    <metric name="VMAF_integer_feature_motion_sad_score" min="0.000000" max="3.268990" mean="2.213826" harmonic_mean="1.269277" />
    <metric name="integer_vif_scale0" min="0.413761" max="1.000000" mean="0.707056" harmonic_mean="0.656784" />
    <metric name="integer_vif_scale1" min="0.887736" max="1.000000" mean="0.943953" harmonic_mean="0.942337" />
    <metric name="integer_vif_scale2" min="0.954959" max="1.000000" mean="0.977626" harmonic_mean="0.977372" />
    <metric name="integer_vif_scale3" min="0.983883" max="1.000000" mean="0.992226" harmonic_mean="0.992195" />
    <metric name="integer_adm2_egl_1" min="0.846452" max="0.999988" mean="0.923564" harmonic_mean="0.920528" />
    <metric name="integer_aim_egl_1" min="0.000000" max="0.002929" mean="0.001441" harmonic_mean="0.001439" />
    <metric name="integer_adm3_egl_1" min="0.921761" max="0.999994" mean="0.961061" harmonic_mean="0.960288" />
    <metric name="integer_adm_scale0_egl_1" min="0.650210" max="1.000021" mean="0.825306" harmonic_mean="0.808582" />
    <metric name="integer_adm_scale1_egl_1" min="0.676197" max="0.999985" mean="0.839044" harmonic_mean="0.824958" />
    <metric name="integer_adm_scale2_egl_1" min="0.887485" max="0.999985" mean="0.944017" harmonic_mean="0.942406" />
    <metric name="integer_adm_scale3_egl_1" min="0.966366" max="0.999981" mean="0.984344" harmonic_mean="0.984220" />
    <metric name="integer_vif_scale0_egl_1" min="0.413754" max="1.000000" mean="0.707041" harmonic_mean="0.656764" />
    <metric name="integer_vif_scale1_egl_1" min="0.887073" max="1.000000" mean="0.943582" harmonic_mean="0.941944" />
    <metric name="integer_vif_scale2_egl_1" min="0.954465" max="1.000000" mean="0.977335" harmonic_mean="0.977075" />
    <metric name="integer_vif_scale3_egl_1" min="0.983097" max="1.000000" mean="0.991910" harmonic_mean="0.991877" />
    <metric name="psnr_y" min="25.978283" max="60.000000" mean="42.989748" harmonic_mean="36.412110" />
    <metric name="psnr_cb" min="26.161462" max="60.000000" mean="43.086865" harmonic_mean="36.598439" />
    <metric name="psnr_cr" min="24.088487" max="60.000000" mean="42.086680" harmonic_mean="34.638917" />
    <metric name="ciede2000" min="29.071627" max="inf" mean="inf" harmonic_mean="59.257009" />
    <metric name="integer_motion2" min="0.000000" max="2.971120" mean="2.050376" harmonic_mean="1.216019" />
    <metric name="integer_motion3" min="2.615193" max="2.971120" mean="2.793156" harmonic_mean="2.784807" />
    <metric name="vmaf" min="65.623950" max="100.000000" mean="82.218918" harmonic_mean="78.943813" />
    <metric name="=4k &#60;a&#38;b&#62;, &#34;é&#34;" min="65.420106" max="100.000000" mean="82.104706" harmonic_mean="78.780422" />
  </pooled_metrics>
  <aggregate_metrics apsnr_y="28.989796" apsnr_cb="29.184012" apsnr_cr="27.182831" />
  <receipt backend_used="cpu" device="Intel(R) Xeon(R) Processor @ 2.00GHz" frame_import="direct">
    <feature_backend extractor="adm" backend="cpu" />
    <feature_backend extractor="motion" backend="cpu" />
    <feature_backend extractor="vif" backend="cpu" />
    <feature_backend extractor="adm" backend="cpu" />
    <feature_backend extractor="vif" backend="cpu" />
    <feature_backend extractor="psnr" backend="cpu" />
    <feature_backend extractor="ciede" backend="cpu" />
  </receipt>
</VMAF>
